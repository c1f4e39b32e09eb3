#pragma once

#include <memory>
#include <vector>

namespace tpuvp {

// Reuses entries, and so the buffers in them. It grows to the most that are in flight at once.
template <typename Item>
class EntryPool {
 public:
  Item& Take() {
    if (free_.empty()) return *items_.emplace_back(std::make_unique<Item>());
    Item* item = free_.back();
    free_.pop_back();
    return *item;
  }
  void Give(Item& item) { free_.push_back(&item); }

 private:
  std::vector<std::unique_ptr<Item>> items_;
  std::vector<Item*> free_;
};

}  // namespace tpuvp
