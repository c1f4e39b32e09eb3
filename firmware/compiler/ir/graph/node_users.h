#pragma once

#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "firmware/compiler/ir/graph/graph.h"

namespace tpuvp::compiler {

// Who reads each node. A region's results have a null user.
class NodeUsers {
 public:
  explicit NodeUsers(const Region& body) { List(body); }

  const std::unordered_set<const Node*>& Of(const Node& node) const { return users_.at(&node); }
  // Null unless it has just one, in its own region.
  const Node* SoleUserOf(const Node& node) const;
  bool InOneRegion(const Node& a, const Node& b) const {
    return region_of_.at(&a) == region_of_.at(&b);
  }
  // In order, with those of loops and branches.
  const std::vector<const Node*>& nodes() const { return nodes_; }

 private:
  void List(const Region& region);

  std::unordered_map<const Node*, std::unordered_set<const Node*>> users_;
  std::unordered_map<const Node*, const Region*> region_of_;
  std::vector<const Node*> nodes_;
};

}  // namespace tpuvp::compiler
