#pragma once

#include <map>
#include <utility>
#include <vector>

#include "firmware/compiler/ir/fusion/fusion.h"

namespace tpuvp::compiler {

// Gives a fusion the axes that run along its nodes' dimensions. A dimension is one axis until a
// reshape needs it split, which is remembered for the next try at the fusion.
class AxisFactors {
 public:
  // Each adds axes to the fusion, and returns the position that they run through.
  Index AddParallel(const Node& node, const Shape& shape, Fusion& fusion);
  // For a dimension of the first operand that the node sums away.
  Affine AddSummed(const Node& node, int dimension, Axis::Role role, Fusion& fusion);

  // The axes so far are then void, and the fusion must be built again.
  void Split(const AxisSplit& split);

 private:
  // A node's id, and a dimension of its result or, counting down from -1, of its first operand.
  using Dimension = std::pair<int, int>;

  Affine Add(Dimension dimension, int64_t size, Axis::Role role, Fusion& fusion);

  // The extents of each dimension's axes, major first.
  std::map<Dimension, std::vector<int64_t>> extents_;
  // For each axis, its dimension and its place among those extents.
  std::map<int, std::pair<Dimension, size_t>> sources_;
};

// The axes along which the index stays where it is.
std::vector<int> AxesUnusedBy(const Index& index, const Fusion& fusion);
// Whether the fusion visits each element of a tensor exactly once.
bool CoversOnce(const Index& index, const Shape& shape, const Fusion& fusion);

}  // namespace tpuvp::compiler
