#include "firmware/compiler/passes/layout/positions.h"

#include <algorithm>

namespace tpuvp::compiler {

Reindexed PositionOf(const Access& access, const Shape& shape, const Fusion& fusion) {
  // A border's position leaves its dimension, so it is taken out first and put back afterwards.
  const std::vector<int64_t> strides = DenseStrides(shape, 1);
  Affine inside = access.element;
  Index outside(shape.size());
  for (const Border& border : access.borders) {
    const auto [axis, step] = *border.position.steps.begin();
    size_t dimension = 0;
    while (dimension < shape.size() && (shape[dimension] != border.size || border.size == 1 ||
                                        strides[dimension] * step != access.element.StepOf(axis))) {
      ++dimension;
    }
    if (dimension == shape.size()) return {};
    inside.Add(outside[dimension] = border.position, -strides[dimension]);
  }
  Reindexed found = Reindex({inside}, {ElementCount(shape)}, shape, fusion.Extents());
  for (size_t i = 0; found.index && i < shape.size(); ++i) {
    Affine& position = (*found.index)[i];
    if (outside[i].steps.empty()) continue;
    if (!(position == Affine{})) return {};
    position = outside[i];
  }
  return found;
}

bool SplitUntilPositioned(const Access& access, const Shape& shape, Fusion& fusion) {
  for (;;) {
    const Reindexed found = PositionOf(access, shape, fusion);
    if (found.index || !found.split) return found.index.has_value();
    SplitAxis(fusion, *found.split);
  }
}

}  // namespace tpuvp::compiler
