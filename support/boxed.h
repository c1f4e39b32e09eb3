#pragma once

#include <memory>
#include <utility>

namespace tpuvp {

// A value that lies on the heap, so that what holds it is small and quick to move. A copy has a
// value of its own. One that has been moved from can only be assigned to.
template <typename Value>
class Boxed {
 public:
  Boxed() = default;
  explicit Boxed(Value value) : value_(std::make_unique<Value>(std::move(value))) {}
  Boxed(const Boxed& other) : value_(std::make_unique<Value>(*other)) {}
  Boxed(Boxed&&) noexcept = default;
  Boxed& operator=(Boxed other) noexcept {
    value_ = std::move(other.value_);
    return *this;
  }

  Value& operator*() { return *value_; }
  const Value& operator*() const { return *value_; }
  Value* operator->() { return value_.get(); }
  const Value* operator->() const { return value_.get(); }

 private:
  std::unique_ptr<Value> value_ = std::make_unique<Value>();
};

}  // namespace tpuvp
