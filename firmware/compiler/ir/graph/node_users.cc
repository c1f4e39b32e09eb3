#include "firmware/compiler/ir/graph/node_users.h"

namespace tpuvp::compiler {

void NodeUsers::List(const Region& region) {
  for (const auto& node : region.nodes) {
    users_[node.get()];
    region_of_[node.get()] = &region;
    nodes_.push_back(node.get());
    for (const Value operand : node->operands) users_[operand.node].insert(node.get());
    for (const Region& inner : node->regions) List(inner);
  }
  for (const Value result : region.results) users_[result.node].insert(nullptr);
}

const Node* NodeUsers::SoleUserOf(const Node& node) const {
  const Node* user = Of(node).size() == 1 ? *Of(node).begin() : nullptr;
  return user != nullptr && InOneRegion(node, *user) ? user : nullptr;
}

}  // namespace tpuvp::compiler
