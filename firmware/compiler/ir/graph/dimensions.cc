#include "firmware/compiler/ir/graph/dimensions.h"

#include <algorithm>

namespace tpuvp::compiler {
namespace {

// The nth dimension, from 0, that is in none of the lists.
int NthDimensionOutside(int nth, const std::vector<int>& first,
                        const std::vector<int>& second = {}) {
  for (int dimension = 0;; ++dimension) {
    if (std::count(first.begin(), first.end(), dimension) +
                std::count(second.begin(), second.end(), dimension) ==
            0 &&
        nth-- == 0)
      return dimension;
  }
}

int ViewedDimension(const Node& view, int dimension) {
  const std::vector<Coordinate>& coordinates = view.As<op::View>()->coordinates;
  int found = kUnused;
  for (size_t i = 0; i < coordinates.size(); ++i) {
    const auto& [offset, terms, dynamic] = coordinates[i];
    if (std::none_of(terms.begin(), terms.end(),
                     [&](const auto& term) { return term.dimension == dimension; }))
      continue;
    const bool is_whole = terms.size() == 1 && terms[0].step == 1 && offset == 0 && dynamic < 0 &&
                          view.operands[0].shape()[i] == view.types[0].shape[dimension];
    if (!is_whole || found != kUnused) return kEntangled;
    found = i;
  }
  return found;
}

int ReshapedDimension(const Shape& from, const Shape& to, int dimension) {
  const int64_t outer = ElementCount({to.begin(), to.begin() + dimension});
  int64_t before = 1;
  for (size_t i = 0; i < from.size(); before *= from[i++]) {
    if (before == outer && from[i] == to[dimension]) return i;
  }
  return kEntangled;
}

int FactorDimension(const Node& node, int operand, int dimension) {
  const op::Dot& dot = *node.As<op::Dot>();
  const int batch_rank = dot.lhs_batch.size();
  if (dimension < batch_rank) return (operand == 0 ? dot.lhs_batch : dot.rhs_batch)[dimension];
  const int lhs_end = node.operands[0].shape().size() - dot.lhs_contracting.size();
  if ((dimension < lhs_end) != (operand == 0)) return kUnused;
  return operand == 0
             ? NthDimensionOutside(dimension - batch_rank, dot.lhs_batch, dot.lhs_contracting)
             : NthDimensionOutside(dimension - lhs_end, dot.rhs_batch, dot.rhs_contracting);
}

}  // namespace

int OperandDimension(const Node& node, int operand, int dimension) {
  if (node.As<op::Lane>()) return dimension;
  if (node.As<op::Dot>()) return FactorDimension(node, operand, dimension);
  if (node.As<op::View>()) return operand == 0 ? ViewedDimension(node, dimension) : kUnused;
  if (node.As<op::Reshape>())
    return ReshapedDimension(node.operands[0].shape(), node.types[0].shape, dimension);
  if (const auto* reduce = node.As<op::Reduce>()) {
    const bool is_start = operand >= static_cast<int>(node.types.size());
    return is_start ? kUnused : NthDimensionOutside(dimension, reduce->dimensions);
  }
  return kEntangled;
}

}  // namespace tpuvp::compiler
