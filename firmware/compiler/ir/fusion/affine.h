#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "firmware/compiler/ir/graph/graph.h"

namespace tpuvp::compiler {

// constant + the sum of step * position along a fusion's axis + the sum of factor * run-time
// scalar.
struct Affine {
  int64_t constant = 0;
  std::map<int, int64_t> steps;
  std::map<Value, int64_t> dynamic;

  static Affine OfAxis(int axis) { return {0, {{axis, 1}}, {}}; }

  void Add(const Affine& other, int64_t factor);
  int64_t StepOf(int axis) const;

  auto Fields() const { return std::tie(constant, steps, dynamic); }
  bool operator<(const Affine& other) const { return Fields() < other.Fields(); }
  bool operator==(const Affine& other) const { return Fields() == other.Fields(); }
};

// A position in a tensor: one Affine a dimension.
using Index = std::vector<Affine>;

// Where a View's or an Update's coordinates take a position.
Index Follow(const Node& node, const std::vector<Coordinate>& coordinates, const Index& position);

// The number of the element in row-major order.
Affine Flatten(const Index& index, const Shape& shape);

// A request to run an axis as two, the inner one of this extent.
struct AxisSplit {
  int axis;
  int64_t inner_extent;
};

struct Reindexed {
  std::optional<Index> index;
  // Without an index: a split that would help, if there is one.
  std::optional<AxisSplit> split;
};

// The same element in another shape. That is affine only if no axis runs across a dimension's end.
Reindexed Reindex(const Index& index, const Shape& from, const Shape& to,
                  const std::vector<int64_t>& axis_extents);

}  // namespace tpuvp::compiler
