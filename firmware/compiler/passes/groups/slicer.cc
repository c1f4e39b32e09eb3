#include "firmware/compiler/passes/groups/slicer.h"

#include <algorithm>
#include <set>

namespace tpuvp::compiler::groups {
namespace {

bool IsWhole(const Cut& cut) {
  return std::all_of(cut.begin(), cut.end(), [](int dimension) { return dimension == kUnused; });
}

bool IsSlicedThrough(const Node& node, const Cut& cut, const Slicer::Recomputes& recomputes) {
  if (IsWhole(cut) || !recomputes(node)) return false;
  for (size_t i = 0; i < node.operands.size(); ++i) {
    const Cut inner = OperandCut(node, i, cut);
    if (std::count(inner.begin(), inner.end(), kEntangled) != 0) return false;
  }
  return true;
}

}  // namespace

Cut OperandCut(const Node& node, int operand, const Cut& cut) {
  Cut inner;
  for (const int dimension : cut)
    inner.push_back(dimension == kUnused ? kUnused : OperandDimension(node, operand, dimension));
  return inner;
}

Slicer Slicer::With(int axis, Window window) const {
  Slicer inner = *this;
  inner.windows_[axis] = window;
  return inner;
}

Shape Slicer::TileShape(Value value, const Cut& cut) const {
  Shape shape = value.shape();
  for (size_t axis = 0; axis < cut.size(); ++axis) {
    if (cut[axis] != kUnused) shape[cut[axis]] = windows_[axis].size;
  }
  return shape;
}

Positions Slicer::TilePositions(Value value, const Cut& cut) const {
  Positions positions = SamePositions(value.shape().size());
  for (size_t axis = 0; axis < cut.size(); ++axis) {
    if (cut[axis] != kUnused) positions[cut[axis]].dynamic = windows_[axis].start;
  }
  return positions;
}

Value Slicer::TileOf(Value value, const Cut& cut) {
  if (const auto found = tiles_.find(KeyOf({value, cut})); found != tiles_.end())
    return found->second;
  if (IsWhole(cut)) return value;
  if (!IsSlicedThrough(*value.node, cut, recomputes_))
    return builder_.View(value, TileShape(value, cut), TilePositions(value, cut));
  const Values results = Recompute(*value.node, cut);
  for (size_t i = 0; i < results.size(); ++i) Replace({value.node->result(i), cut}, results[i]);
  return results[value.index];
}

Values Slicer::Recompute(const Node& node, const Cut& cut) {
  Values operands;
  for (size_t i = 0; i < node.operands.size(); ++i)
    operands.push_back(TileOf(node.operands[i], OperandCut(node, i, cut)));
  builder_.ResumeOrigin(node.origin);
  const Shape shape = TileShape(node.result(), cut);
  if (node.As<op::Reshape>()) return {builder_.Reshape(operands[0], shape)};
  if (const auto* view = node.As<op::View>())
    return {builder_.View(operands[0], shape, PositionsOf(node, view->coordinates))};
  if (const auto* iota = node.As<op::Iota>()) {
    const Value counted = builder_.Iota(shape, iota->dimension);
    const Value start = TilePositions(node.result(), cut)[iota->dimension].dynamic;
    if (start.node == nullptr) return {counted};
    return {builder_.Lane("v.add", ElementType::kI32, {counted, builder_.View(start, shape, {})})};
  }
  std::vector<TensorType> types = node.types;
  for (TensorType& type : types) type.shape = shape;
  if (node.regions.empty()) return {builder_.Add(node.operation, operands, types[0])};
  return builder_.AddCombining(node.operation, operands, types, builder_.Replay(node.regions[0]));
}

std::vector<TileSource> SourcesOf(const std::vector<Slicer::Request>& requests,
                                  const Slicer::Recomputes& recomputes) {
  std::vector<TileSource> sources;
  std::set<std::pair<const Node*, Cut>> seen;
  for (std::vector<Slicer::Request> pending = requests; !pending.empty();) {
    const Slicer::Request request = std::move(pending.back());
    pending.pop_back();
    const Node& node = *request.first.node;
    if (IsSlicedThrough(node, request.second, recomputes)) {
      if (!seen.emplace(&node, request.second).second) continue;
      for (size_t i = 0; i < node.operands.size(); ++i)
        pending.emplace_back(node.operands[i], OperandCut(node, i, request.second));
    } else if (!node.As<op::Splat>() && !request.first.shape().empty()) {
      auto found = std::find_if(sources.begin(), sources.end(), [&](const TileSource& source) {
        return source.request == request;
      });
      if (found == sources.end()) found = sources.insert(found, {request});
      ++found->readers;
    }
  }
  return sources;
}

}  // namespace tpuvp::compiler::groups
