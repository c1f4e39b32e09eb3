#include "firmware/compiler/passes/rewrites/reduce_scatter.h"

#include <algorithm>
#include <map>

#include "firmware/compiler/ir/graph/builder.h"
#include "firmware/compiler/ir/graph/dimensions.h"
#include "firmware/compiler/ir/graph/folding.h"
#include "firmware/compiler/ir/graph/node_users.h"

namespace tpuvp::compiler {
namespace {

constexpr int kMaxOffsetDepth = 64;

// Evaluates integers that depend on nothing but the chip's number.
class ChipEvaluator {
 public:
  explicit ChipEvaluator(int chip) : chip_(chip) {}

  std::optional<uint32_t> ValueOf(Value value, int depth = 0) {
    if (depth > kMaxOffsetDepth || ElementCount(value.shape()) != 1) return std::nullopt;
    const auto found = known_.find(value);
    return found != known_.end() ? found->second : known_[value] = Evaluate(*value.node, depth + 1);
  }

  std::optional<int64_t> OffsetOf(const Node& node, const Coordinate& coordinate, int depth = 0) {
    if (coordinate.dynamic_operand < 0) return coordinate.offset;
    const std::optional<uint32_t> dynamic =
        ValueOf(node.operands[coordinate.dynamic_operand], depth);
    return dynamic ? std::optional(coordinate.offset + *dynamic) : std::nullopt;
  }

 private:
  std::optional<uint32_t> Evaluate(const Node& node, int depth) {
    if (node.As<op::PartitionId>()) return chip_;
    if (node.As<op::Splat>()) return SplatBits(node.result());
    if (node.As<op::Reshape>()) return ValueOf(node.operands[0], depth);
    if (node.As<op::View>()) return LookUp(node, depth);
    const auto* lane = node.As<op::Lane>();
    if (lane == nullptr) return std::nullopt;
    KnownOperands operands;
    for (const Value operand : node.operands) operands.push_back(ValueOf(operand, depth));
    const std::optional<int> passed = PassedOperand(*lane->instruction, operands);
    return passed ? operands[*passed] : FoldLane(*lane->instruction, operands);
  }

  // XLA's partitioner keeps each chip's offset in a table.
  std::optional<uint32_t> LookUp(const Node& node, int depth) {
    const Value table = node.operands[0];
    const auto* constant = table.node->As<op::Constant>();
    if (constant == nullptr || table.shape().size() != 1) return std::nullopt;
    const std::optional<int64_t> index = OffsetOf(node, node.As<op::View>()->coordinates[0], depth);
    if (!index || *index >= table.shape()[0]) return std::nullopt;
    return LaneBitsAt(table.element(), constant->bytes, *index);
  }

  int chip_;
  std::map<Value, std::optional<uint32_t>> known_;
};

// Whether each chip's slice starts at its place in its group times `size`.
bool FollowsGroups(const Node& slice, const Coordinate& coordinate,
                   const std::vector<std::vector<int>>& groups, int64_t size) {
  for (const std::vector<int>& group : groups) {
    for (size_t place = 0; place < group.size(); ++place) {
      const int64_t expected = place * size;
      if (ChipEvaluator(group[place]).OffsetOf(slice, coordinate) != expected) return false;
    }
  }
  return true;
}

struct SlicedReduction {
  // From the all-reduce to the operand of the slice, each with the dimension that is sliced.
  std::vector<std::pair<const Node*, int>> path;
  Origin origin;
};

bool KeepsEveryElement(const Node& node) {
  return node.operands.size() == 1 && (IsAlias(node) || node.As<op::View>() || node.As<op::Lane>());
}

// Gives the slice.
const Node* FindSlicing(const Node& all_reduce, const NodeUsers& users, SlicedReduction& found) {
  const Node* slice = &all_reduce;
  do {
    found.path.emplace_back(slice, kUnused);
    slice = users.SoleUserOf(*slice);
  } while (slice != nullptr && KeepsEveryElement(*slice));
  if (slice == nullptr || !slice->As<op::View>() || slice->operands.size() != 2) return nullptr;

  const std::vector<Coordinate>& coordinates = slice->As<op::View>()->coordinates;
  const auto sliced = std::find_if(coordinates.begin(), coordinates.end(),
                                   [](const Coordinate& at) { return at.dynamic_operand >= 0; });
  int dimension = sliced - coordinates.begin();
  const auto& groups = all_reduce.As<op::Collective>()->groups;
  int64_t size = 1;
  for (const Coordinate::Term& term : sliced->terms)
    size = term.step == 1 && size == 1 ? slice->types[0].shape[term.dimension] : 0;
  if (slice->operands[0].node != found.path.back().first ||
      size * static_cast<int64_t>(groups[0].size()) != slice->operands[0].shape()[dimension] ||
      !FollowsGroups(*slice, *sliced, groups, size)) {
    return nullptr;
  }
  for (auto step = found.path.rbegin(); step != found.path.rend(); ++step) {
    if (dimension < 0) return nullptr;
    step->second = dimension;
    if (!step->first->As<op::Barrier>()) dimension = OperandDimension(*step->first, 0, dimension);
  }
  return slice;
}

Value Scatter(const SlicedReduction& reduction, const Node& slice, GraphBuilder& builder) {
  const auto [all_reduce, scattered] = reduction.path.front();
  const auto& groups = all_reduce->As<op::Collective>()->groups;
  const int64_t chips = groups[0].size();
  const auto part_of = [chips](const Node& node, int dimension) {
    TensorType type = node.types[0];
    type.shape[dimension] /= chips;
    return type;
  };
  const TensorType type = part_of(*all_reduce, scattered);
  Shape parts_shape = type.shape;
  parts_shape.insert(parts_shape.begin(), chips);
  Positions positions;
  for (size_t i = 0; i < type.shape.size(); ++i) positions.push_back(Position::Along(i + 1));
  positions[scattered].terms.push_back({0, type.shape[scattered]});

  builder.StartOrigin(reduction.origin);
  Value part = builder.AddCombining(op::Collective{op::Collective::Kind::kReduceScatter, groups},
                                    {builder.View(all_reduce->operands[0], parts_shape, positions)},
                                    {type}, builder.Replay(all_reduce->regions[0]))[0];
  for (size_t i = 1; i < reduction.path.size(); ++i) {
    const auto [node, dimension] = reduction.path[i];
    builder.ResumeOrigin(node->origin);
    part = builder.Add(node->operation, {part}, part_of(*node, dimension));
  }
  builder.ResumeOrigin(slice.origin);
  positions = PositionsOf(slice, slice.As<op::View>()->coordinates);
  Position& sliced = positions[reduction.path.back().second];
  sliced = {0, sliced.terms};
  return builder.View(part, slice.types[0].shape, positions);
}

}  // namespace

Graph ScatterSlicedReductions(Graph graph) {
  const NodeUsers users(graph.body);
  std::map<const Node*, SlicedReduction> by_slice;
  for (const Node* node : users.nodes()) {
    const auto* collective = node->As<op::Collective>();
    if (collective == nullptr || collective->kind != op::Collective::Kind::kAllReduce) continue;
    SlicedReduction reduction{{}, graph.origins[node->origin]};
    reduction.origin.kind = "reduce_scatter";
    if (const Node* slice = FindSlicing(*node, users, reduction))
      by_slice[slice] = std::move(reduction);
  }
  if (by_slice.empty()) return graph;
  return GraphBuilder::Rewrite(
      std::move(graph), [&](const Node& node, GraphBuilder& builder) -> std::optional<Value> {
        const auto found = by_slice.find(&node);
        if (found == by_slice.end()) return std::nullopt;
        return Scatter(found->second, node, builder);
      });
}

}  // namespace tpuvp::compiler
