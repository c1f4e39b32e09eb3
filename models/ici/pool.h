#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace tpuvp {

// Values with stable indices, which can stand in first-in, first-out lists. An empty pool or list
// owns no memory, and a pool that has reached its size allocates no more.
template <typename Value>
class Pool {
 public:
  using Index = uint32_t;
  static constexpr Index kNone = ~Index{0};

  struct List {
    Index front = kNone;
    Index back = kNone;
    bool empty() const { return front == kNone; }
  };

  Value& operator[](Index index) { return slots_[index].value; }
  const Value& operator[](Index index) const { return slots_[index].value; }

  Index Add(Value value) {
    if (free_.empty()) {
      slots_.push_back({std::move(value)});
      return static_cast<Index>(slots_.size() - 1);
    }
    const Index index = Pop(free_);
    slots_[index].value = std::move(value);
    return index;
  }
  // The value must be in no list.
  void Remove(Index index) { Push(free_, index); }

  void Push(List& list, Index index) {
    slots_[index].next = kNone;
    (list.empty() ? list.front : slots_[list.back].next) = index;
    list.back = index;
  }
  Index Pop(List& list) { return std::exchange(list.front, slots_[list.front].next); }

 private:
  struct Slot {
    Value value;
    Index next = kNone;
  };

  std::vector<Slot> slots_;
  List free_;
};

}  // namespace tpuvp
