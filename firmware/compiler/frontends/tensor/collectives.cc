#include "firmware/compiler/frontends/tensor/collectives.h"

#include <fmt/core.h>

#include "firmware/compiler/frontends/tensor/packing.h"
#include "firmware/compiler/frontends/tensor/reduction.h"
#include "models/arch/numerics/nibbles.h"

namespace tpuvp::compiler {
namespace {

using Kind = op::Collective::Kind;

void RequireDistinctChips(const GraphBuilder& builder, const Groups& groups) {
  std::vector<bool> seen(builder.limits().chips);
  for (const std::vector<int>& group : groups) {
    for (const int chip : group) {
      if (chip < 0 || chip >= builder.limits().chips || seen[chip]) {
        builder.Fail(
            fmt::format("chip {} is named twice, or is not one of the {}", chip, seen.size()));
      }
      seen[chip] = true;
    }
  }
}

int64_t GroupSize(const Tensor& x, const Groups& groups) {
  RequireDistinctChips(x.builder(), groups);
  x.Require(!groups.empty() &&
                groups.size() * groups[0].size() == static_cast<size_t>(x.builder().limits().chips),
            "its groups must hold every chip");
  return groups[0].size();
}

Tensor Move(Kind kind, const Tensor& x, const Groups& groups, const Shape& shape) {
  // An all-to-all's parts must not share bytes.
  if (IsPackable(x.type()) && kind != Kind::kAllToAll) {
    const PackedForm form = Pack(x);
    const int dimension = form.dimension + shape.size() - x.rank();
    const Tensor moved =
        Move(kind, {x.builder(), form.bytes}, groups, PackedShape(shape, dimension));
    return Unpack({moved.value(), dimension}, {x.element(), shape}, x.builder());
  }
  return MapParts(x, [&](Value part) {
    return x.builder().Add(op::Collective{kind, groups}, {part}, {part.element(), shape});
  });
}

Tensor Combining(Kind kind, const Tensor& x, const Groups& groups, const Shape& shape,
                 const RegionBody& combine) {
  if (x.empty()) return Undefined(x.builder(), {x.element(), shape});
  return {x.builder(), x.builder().AddCombining(op::Collective{kind, groups}, {x.value()},
                                                {{x.element(), shape}}, combine)[0]};
}

RegionBody BodyOf(const Tensor& x, const TensorFunction& combine) {
  return OnParts({x, x},
                 [&](const Tensors& pair) { return Combine(combine, {pair[0]}, {pair[1]}); });
}

// The network combines in an order of its own, and cannot keep the halves of 64-bit integers
// together. Otherwise all parts meet on each chip first.
bool CombinesOnTheWay(const Tensor& x, const TensorFunction& combine) {
  return !x.wide() && IsSeenToCommute(x, combine);
}

Tensor CombineParts(const Tensor& parts, const TensorFunction& combine) {
  const auto part = [&](const Tensor& index) { return Pick(parts, 0, {1, {}, index.value()}); };
  return Repeat(parts.size(0) - 1, {Pick(parts, 0, {0})},
                [&](const Tensor& index, const Tensors& total) {
                  return Combine(combine, total, {part(index)});
                })[0];
}

// [part, ...], with the parts cut from a dimension.
Tensor SplitIntoParts(const Tensor& x, int dimension, int64_t parts) {
  const Tensor split = SplitDimension(x, dimension, parts);
  return Transpose(split, Concatenated({dimension}, OtherDimensions(split.rank(), {dimension})));
}

Tensor JoinParts(const Tensor& parts, int dimension) {
  RequireDimensions(parts.builder(), {dimension}, parts.rank() - 1);
  const Dimensions places = Concatenated({dimension}, OtherDimensions(parts.rank(), {dimension}));
  return MergeDimensions(MoveDimensions(parts, places), dimension);
}

Shape ShapeOfOnePart(const Tensor& parts) { return SizesOf(parts.shape(), Range(1, parts.rank())); }

}  // namespace

Tensor AllReduce(const Tensor& x, const Groups& groups, const TensorFunction& combine) {
  const int64_t size = GroupSize(x, groups);
  if (size == 1) return x;
  if (CombinesOnTheWay(x, combine)) {
    return Combining(Kind::kAllReduce, x, groups, x.shape(), BodyOf(x, combine));
  }
  return CombineParts(Move(Kind::kAllGather, x, groups, Concatenated({size}, x.shape())), combine);
}

Tensor AllGather(const Tensor& x, int dimension, const Groups& groups) {
  const int64_t size = GroupSize(x, groups);
  if (size == 1) return x;
  return JoinParts(Move(Kind::kAllGather, x, groups, Concatenated({size}, x.shape())), dimension);
}

Tensor ReduceScatter(const Tensor& x, int dimension, const Groups& groups,
                     const TensorFunction& combine) {
  const Tensor parts = SplitIntoParts(x, dimension, GroupSize(x, groups));
  if (parts.size(0) == 1) return x;
  if (!CombinesOnTheWay(x, combine)) {
    return CombineParts(Move(Kind::kAllToAll, parts, groups, parts.shape()), combine);
  }
  return Combining(Kind::kReduceScatter, parts, groups, ShapeOfOnePart(parts), BodyOf(x, combine));
}

Tensor AllToAll(const Tensor& x, int split_dimension, int concat_dimension, const Groups& groups) {
  const Tensor parts = SplitIntoParts(x, split_dimension, GroupSize(x, groups));
  if (parts.size(0) == 1) return x;
  return JoinParts(Move(Kind::kAllToAll, parts, groups, parts.shape()), concat_dimension);
}

Tensor CollectivePermute(const Tensor& x, const Groups& pairs) {
  for (const int side : {0, 1}) {
    Groups chips;
    for (const std::vector<int>& pair : pairs) {
      x.Require(pair.size() == 2, "it needs pairs of a source and a target");
      chips.push_back({pair[side]});
    }
    RequireDistinctChips(x.builder(), chips);
  }
  if (pairs.empty()) return FullLike(x, 0);
  return x.builder().limits().chips == 1 ? x : Move(Kind::kPermute, x, pairs, x.shape());
}

Tensor CollectiveBroadcast(const Tensor& x, const Groups& groups) {
  RequireDistinctChips(x.builder(), groups);
  const bool each_is_alone = groups.size() == static_cast<size_t>(x.builder().limits().chips);
  return each_is_alone ? x : Move(Kind::kBroadcast, x, groups, x.shape());
}

}  // namespace tpuvp::compiler
