#pragma once

#include <unordered_set>
#include <vector>

#include "firmware/compiler/ir/graph/node_users.h"
#include "firmware/compiler/passes/groups/slicer.h"

namespace tpuvp::compiler::groups {

// Matmuls with wide results, the work on those, and the matmul that narrows them again, as in
// attention or an MLP. Nothing else reads what lies between, so it need never exist whole.
struct Chain {
  const Node* narrowing = nullptr;
  std::vector<const Node*> widening;
  // All from the widening matmuls on, short of the narrowing one.
  std::unordered_set<const Node*> between;

  bool Reduces() const;
  // Whether slices along a dimension of one of the chain's values need only slices of all before
  // it.
  bool CanSlice(const Node& node, int dimension) const;
  // For a Slicer: the chain itself, and the masks and broadcasts that it reads.
  bool Recomputes(const Node& node) const;
};

// Through either operand: back to the nearest wide matmuls, and on through further hidden layers.
std::vector<Chain> ChainsEndingAt(const Node& matmul, const NodeUsers& users);

}  // namespace tpuvp::compiler::groups
