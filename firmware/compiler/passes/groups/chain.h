#pragma once

#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "firmware/compiler/passes/groups/slicer.h"

namespace tpuvp::compiler::groups {

// Who reads each node. A region's results have a null user.
class Users {
 public:
  explicit Users(const Region& body) { List(body); }

  const std::unordered_set<const Node*>& Of(const Node& node) const { return users_.at(&node); }
  bool InOneRegion(const Node& a, const Node& b) const {
    return region_of_.at(&a) == region_of_.at(&b);
  }
  // In order, with those of loops and branches.
  const std::vector<const Node*>& matmuls() const { return matmuls_; }

 private:
  void List(const Region& region);

  std::unordered_map<const Node*, std::unordered_set<const Node*>> users_;
  std::unordered_map<const Node*, const Region*> region_of_;
  std::vector<const Node*> matmuls_;
};

// Matmuls with wide results, the work on those, and the matmul that narrows them again, as in
// attention or an MLP. Nothing else reads what lies between, so it need never exist whole.
struct Chain {
  const Node* narrowing = nullptr;
  std::vector<const Node*> widening;
  // All from the widening matmuls on, short of the narrowing one.
  std::unordered_set<const Node*> between;

  // Whether slices along a dimension of one of the chain's values need only slices of all before
  // it.
  bool CanSlice(const Node& node, int dimension) const;
  // For a Slicer: the chain itself, and the masks and broadcasts that it reads.
  bool Recomputes(const Node& node) const;
};

std::optional<Chain> ChainEndingAt(const Node& matmul, const Users& users);

}  // namespace tpuvp::compiler::groups
