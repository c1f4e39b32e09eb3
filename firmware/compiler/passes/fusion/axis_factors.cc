#include "firmware/compiler/passes/fusion/axis_factors.h"

#include <algorithm>

namespace tpuvp::compiler {

Affine AxisFactors::Add(Dimension dimension, int64_t size, Axis::Role role, Fusion& fusion) {
  Affine position;
  if (size == 1) return position;
  const std::vector<int64_t>& extents = extents_.try_emplace(dimension, 1, size).first->second;
  for (size_t place = 0; place < extents.size(); ++place) {
    const int axis = fusion.axes.size();
    size /= extents[place];
    position.steps[axis] = size;
    sources_[axis] = {dimension, place};
    fusion.axes.push_back({extents[place], role});
  }
  return position;
}

Index AxisFactors::AddParallel(const Node& node, const Shape& shape, Fusion& fusion) {
  Index index;
  for (size_t i = 0; i < shape.size(); ++i) {
    index.push_back(Add({node.id, i}, shape[i], Axis::Role::kParallel, fusion));
  }
  return index;
}

Affine AxisFactors::AddSummed(const Node& node, int dimension, Axis::Role role, Fusion& fusion) {
  return Add({node.id, -1 - dimension}, node.operands[0].shape()[dimension], role, fusion);
}

void AxisFactors::Split(const AxisSplit& split) {
  const auto& [dimension, place] = sources_.at(split.axis);
  std::vector<int64_t>& extents = extents_[dimension];
  extents[place] /= split.inner_extent;
  extents.insert(extents.begin() + place + 1, split.inner_extent);
}

std::vector<int> AxesUnusedBy(const Index& index, const Fusion& fusion) {
  std::vector<int> unused;
  for (size_t axis = 0; axis < fusion.axes.size(); ++axis) {
    const auto uses = [axis](const Affine& position) { return position.StepOf(axis) != 0; };
    if (std::none_of(index.begin(), index.end(), uses)) unused.push_back(axis);
  }
  return unused;
}

bool CoversOnce(const Index& index, const Shape& shape, const Fusion& fusion) {
  std::vector<int> uses(fusion.axes.size());
  for (const Affine& position : index) {
    for (const auto& [axis, step] : position.steps) ++uses[axis];
  }
  return std::all_of(uses.begin(), uses.end(), [](int count) { return count == 1; }) &&
         ElementCount(fusion.Extents()) == ElementCount(shape);
}

}  // namespace tpuvp::compiler
