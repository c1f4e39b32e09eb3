#pragma once

#include <array>
#include <memory>
#include <vector>

#include "models/kernel/working_set.h"

namespace tpuvp {

// Reuses entries, and so the buffers in them. It grows to the most that are in flight at once, a
// batch at a time, so that those of a core lie together.
template <typename Item>
class EntryPool {
 public:
  Item& Take() {
    if (free_.empty()) {
      for (Item& item : *batches_.emplace_back(std::make_unique<Batch>())) Give(item);
    }
    Item* item = free_.back();
    free_.pop_back();
    return *item;
  }
  void Give(Item& item) { free_.push_back(&item); }

  void ListMemory(WorkingSet& set) const {
    for (const std::unique_ptr<Batch>& batch : batches_) set.Add(*batch);
  }

 private:
  using Batch = std::array<Item, 8>;

  std::vector<std::unique_ptr<Batch>> batches_;
  std::vector<Item*> free_;
};

}  // namespace tpuvp
