#include "firmware/compiler/passes/groups/late_division.h"

#include <map>
#include <set>

#include "firmware/compiler/ir/graph/node_users.h"
#include "firmware/compiler/passes/groups/softmax.h"

namespace tpuvp::compiler::groups {
namespace {

struct LateDivision {
  const Node* matmul;
  int weights_operand;
};

int SummedDimension(const Node& matmul, int operand) {
  const op::Dot& dot = *matmul.As<op::Dot>();
  return (operand == 0 ? dot.lhs_contracting : dot.rhs_contracting)[0];
}

bool LeadsOnlyTo(const Node* node, const Node& user, const NodeUsers& users) {
  while (node != nullptr && node != &user) node = users.SoleUserOf(*node);
  return node != nullptr;
}

std::optional<LateDivision> LateDivisionAt(const Node& node, const NodeUsers& users,
                                           int64_t least_bytes) {
  if (!node.As<op::Lane>()) return std::nullopt;
  // The last axis runs along the keys.
  Shape extents = node.types[0].shape;
  const int key_axis = extents.size();
  const Element quotient = Element::Anywhere(node.result(), &extents);
  extents.push_back(1);
  if (!quotient.Is("v.fdiv")) return std::nullopt;
  const Element sums = quotient.Operand(0).Source();
  const Element total = quotient.Operand(1).Source();
  const Node& matmul = *sums.value.node;
  const auto* dot = matmul.As<op::Dot>();
  if (dot == nullptr || dot->lhs_contracting.size() != 1 || !LeadsOnlyTo(&matmul, node, users) ||
      !LeadsOnlyTo(total.value.node, node, users))
    return std::nullopt;
  for (const int side : {0, 1}) {
    const Value weights = matmul.operands[side];
    Element weight{weights, Index(weights.shape().size()), &extents};
    for (size_t i = 0; i < sums.index.size(); ++i) {
      const int dimension = OperandDimension(matmul, side, i);
      if (dimension != kUnused) weight.index[dimension] = sums.index[i];
    }
    weight.index[SummedDimension(matmul, side)] = Affine::OfAxis(key_axis);
    extents[key_axis] = weights.shape()[SummedDimension(matmul, side)];
    const Element power = weight.Source();
    if (power.Is("v.exp") && power.value.type().bytes() > least_bytes &&
        users.Of(*power.value.node).size() <= 2 && SummedAlong(total, key_axis) == power)
      return LateDivision{&matmul, side};
  }
  return std::nullopt;
}

}  // namespace

Graph DivideBeforeSumming(Graph graph, int64_t least_bytes) {
  const NodeUsers users(graph.body);
  std::set<const Node*> divisions;
  std::map<const Node*, int> weights_operands;
  for (const Node* node : users.nodes()) {
    if (const std::optional<LateDivision> late = LateDivisionAt(*node, users, least_bytes)) {
      divisions.insert(node);
      weights_operands[late->matmul] = late->weights_operand;
    }
  }
  if (divisions.empty()) return graph;
  return GraphBuilder::Rewrite(
      std::move(graph), [&](const Node& node, GraphBuilder& builder) -> std::optional<Value> {
        if (divisions.count(&node) != 0)
          return builder.Lane("v.move", node.types[0].element, {node.operands[0]});
        const auto found = weights_operands.find(&node);
        if (found == weights_operands.end()) return std::nullopt;
        const int side = found->second;
        Values factors = node.operands;
        factors[side] = DividedBySum(builder, factors[side], SummedDimension(node, side));
        return builder.Add(node.operation, factors, node.types[0]);
      });
}

}  // namespace tpuvp::compiler::groups
