#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "models/kernel/working_set.h"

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
    if (free_ == kNone) {
      slots_.push_back({std::move(value)});
      return static_cast<Index>(slots_.size() - 1);
    }
    const Index index = std::exchange(free_, slots_[free_].next);
    slots_[index].value = std::move(value);
    return index;
  }
  // The value must be in no list. Its slot is the next to be used, while the host's cache has it.
  void Remove(Index index) { slots_[index].next = std::exchange(free_, index); }
  // Every index so far is below this.
  size_t slot_count() const { return slots_.size(); }
  void ListMemory(WorkingSet& set) const {
    set.AddBytes(slots_.data(), slots_.size() * sizeof(Slot));
  }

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
  Index free_ = kNone;
};

}  // namespace tpuvp
