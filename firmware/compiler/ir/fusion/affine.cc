#include "firmware/compiler/ir/fusion/affine.h"

#include <cstdlib>
#include <utility>

namespace tpuvp::compiler {
namespace {

template <typename Key>
void AddTerms(std::map<Key, int64_t>& sum, const std::map<Key, int64_t>& terms, int64_t factor) {
  for (const auto& [key, coefficient] : terms) {
    if ((sum[key] += coefficient * factor) == 0) sum.erase(key);
  }
}

// Takes `linear % size` out of `linear`, and leaves `linear / size`.
std::optional<Affine> TakeRemainder(Affine& linear, int64_t size,
                                    const std::vector<int64_t>& axis_extents,
                                    std::optional<AxisSplit>& split) {
  Affine low{linear.constant % size, {}, {}};
  Affine high{linear.constant / size, {}, {}};
  for (const auto& [value, factor] : linear.dynamic) {
    if (factor % size != 0) return std::nullopt;
    high.dynamic[value] = factor / size;
  }
  int64_t lowest = low.constant;
  int64_t highest = low.constant;
  for (const auto& [axis, step] : linear.steps) {
    if (step % size == 0) {
      high.steps[axis] = step / size;
      continue;
    }
    const int64_t extent = axis_extents[axis];
    low.steps[axis] = step;
    (step < 0 ? lowest : highest) += step * (extent - 1);
    const int64_t inner = size / std::abs(step);
    if (size % step == 0 && extent > inner && extent % inner == 0) split = AxisSplit{axis, inner};
  }
  if (lowest < 0 || highest >= size) return std::nullopt;
  linear = std::move(high);
  return low;
}

}  // namespace

void Affine::Add(const Affine& other, int64_t factor) {
  constant += other.constant * factor;
  AddTerms(steps, other.steps, factor);
  AddTerms(dynamic, other.dynamic, factor);
}

int64_t Affine::StepOf(int axis) const {
  const auto found = steps.find(axis);
  return found == steps.end() ? 0 : found->second;
}

Index Follow(const Node& node, const std::vector<Coordinate>& coordinates, const Index& position) {
  Index index;
  for (const Coordinate& coordinate : coordinates) {
    Affine& place = index.emplace_back();
    place.constant = coordinate.offset;
    if (coordinate.dynamic_operand >= 0)
      place.dynamic[node.operands[coordinate.dynamic_operand]] = 1;
    for (const Coordinate::Term& term : coordinate.terms) {
      place.Add(position[term.dimension], term.step);
    }
  }
  return index;
}

Affine Flatten(const Index& index, const Shape& shape) {
  Affine linear;
  int64_t stride = 1;
  for (size_t dimension = shape.size(); dimension-- > 0;) {
    if (shape[dimension] > 1) linear.Add(index[dimension], stride);
    stride *= shape[dimension];
  }
  return linear;
}

Reindexed Reindex(const Index& index, const Shape& from, const Shape& to,
                  const std::vector<int64_t>& axis_extents) {
  Index result(to.size());
  // Dimensions meet in groups of equal size, so that a dynamic offset disturbs only its own group.
  Affine group;
  int64_t group_size = 1;
  size_t unread = from.size();
  for (size_t dimension = to.size(); dimension-- > 0;) {
    const int64_t size = to[dimension];
    if (size == 1) continue;
    while (group_size % size != 0) {
      --unread;
      if (from[unread] > 1) group.Add(index[unread], group_size);
      group_size *= from[unread];
    }
    group_size /= size;
    if (group_size == 1) {
      result[dimension] = std::exchange(group, {});
      continue;
    }
    std::optional<AxisSplit> split;
    std::optional<Affine> remainder = TakeRemainder(group, size, axis_extents, split);
    if (!remainder) return {std::nullopt, split};
    result[dimension] = std::move(*remainder);
  }
  return {std::move(result), std::nullopt};
}

}  // namespace tpuvp::compiler
