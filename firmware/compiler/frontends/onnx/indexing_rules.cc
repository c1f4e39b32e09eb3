// Operators whose positions may be data.

#include <fmt/core.h>

#include "firmware/compiler/frontends/onnx/operands.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/indexing.h"
#include "firmware/compiler/frontends/tensor/layout.h"
#include "firmware/compiler/frontends/tensor/sort.h"

namespace tpuvp::compiler::onnx {
namespace {

// As i32, counted from the start. `sizes` are those of the dimensions that they index.
Tensor FromStart(const Tensor& indices, const Shape& sizes) {
  indices.Require(!IsFloat(indices.element()), "indices must be integers");
  for (const int64_t size : sizes) {
    indices.Require(size <= INT32_MAX, "it indexes a dimension of 2^31 elements or more");
  }
  const Tensor narrow = Convert(indices, ElementType::kI32);
  const Shape list = sizes.size() == 1 ? Shape() : Shape{static_cast<int64_t>(sizes.size())};
  const Tensor ends = Convert(Int64s(indices.builder(), list, sizes), ElementType::kI32);
  return Select(narrow < 0, narrow + Spread(ends, narrow.shape()), narrow);
}

Bindings GatherRule(const Call& call) {
  const Tensor& x = call[0];
  const int axis = call.Axis(call.Integer("axis", 0), x.rank());
  const int64_t size = x.size(axis);
  std::optional<Shape> known = call.known().Integers(call[1]);
  if (!known) return {Take(x, axis, FromStart(call[1], {size}))};
  for (int64_t& index : *known) {
    if (index < -size || index >= size) {
      call.Fail(fmt::format("the index {} is outside a size of {}", index, size));
    }
    if (index < 0) index += size;
  }
  const Shape outer(x.shape().begin(), x.shape().begin() + axis);
  const Shape inner(x.shape().begin() + axis + 1, x.shape().end());
  return {Reshape(TakeKnown(x, axis, *known),
                  Concatenated(Concatenated(outer, call[1].shape()), inner))};
}

// Each index gives a place along one axis, and its own position gives the others.
struct ElementIndexing {
  explicit ElementIndexing(const Call& call) {
    const Tensor& x = call[0];
    const int axis = call.Axis(call.Integer("axis", 0), x.rank());
    call.Require(call[1].rank() == x.rank(), "the indices must have the rank of the data");
    indices = FromStart(call[1], {x.size(axis)});
    Shape limits = indices.shape();
    limits[axis] = x.size(axis);
    reached = Slice(x, Shape(x.rank(), 0), limits, Shape(x.rank(), 1));
    map.collapsed = map.indexed = {axis};
    map.operand_batch = map.indices_batch = OtherDimensions(x.rank(), {axis});
    map.index_dimension = x.rank();
  }

  Tensor indices;
  // The corner of the data that the indices can name.
  Tensor reached;
  IndexMap map;
};

// Each row of the indices names a slice of the dimensions after the batch's.
struct SliceIndexing {
  SliceIndexing(const Call& call, int64_t batch) : sizes(call[0].shape()) {
    const int rank = call[0].rank();
    const int last = call[1].rank() - 1;
    call.Require(
        batch >= 0 && batch <= last && call[1].size(last) > 0 && call[1].size(last) <= rank - batch,
        "the indices' last size must be from 1 to the data's rank, less batch_dims");
    const int end = batch + call[1].size(last);
    map.window = Range(last, last + rank - end);
    map.collapsed = map.indexed = Range(batch, end);
    map.operand_batch = map.indices_batch = Range(0, batch);
    map.index_dimension = last;
    indices = FromStart(call[1], SizesOf(sizes, map.indexed));
    for (int i = 0; i < end; ++i) sizes[i] = std::min<int64_t>(sizes[i], 1);
  }

  Tensor indices;
  Shape sizes;
  IndexMap map;
};

Bindings GatherElementsRule(const Call& call) {
  const auto [indices, reached, map] = ElementIndexing(call);
  if (indices.empty()) return {Undefined(call.builder(), {reached.element(), indices.shape()})};
  return {Gather(reached, indices, map, Shape(reached.rank(), 1))};
}

Bindings GatherNdRule(const Call& call) {
  const auto [indices, sizes, map] = SliceIndexing(call, call.Integer("batch_dims", 0));
  return {Gather(call[0], indices, map, sizes)};
}

Tensor ScatterInto(const Call& call, const Tensor& base, const Tensor& indices,
                   const IndexMap& map) {
  const std::string_view name = call.Choice("reduction", {"none", "add", "mul", "max", "min"});
  const auto combine = [name](const Tensors& x) -> Tensors {
    if (name == "add") return {x[0] + x[1]};
    if (name == "mul") return {x[0] * x[1]};
    if (name == "max") return {Maximum(x[0], x[1])};
    return {name == "min" ? Minimum(x[0], x[1]) : x[1]};
  };
  const Tensors pair = Unified(call, {base, call[2]});
  return Scatter({pair[0]}, indices, {pair[1]}, map, combine)[0];
}

Bindings ScatterElementsRule(const Call& call) {
  const auto [indices, reached, map] = ElementIndexing(call);
  const Tensors pair = Unified(call, {call[0], ScatterInto(call, reached, indices, map)});
  return {Update(pair[0], pair[1], SamePositions(reached.rank()))};
}

Bindings ScatterNdRule(const Call& call) {
  const SliceIndexing indexing(call, 0);
  return {ScatterInto(call, call[0], indexing.indices, indexing.map)};
}

Bindings OneHotRule(const Call& call) {
  const int axis = call.Axis(call.Integer("axis", -1), call[0].rank() + 1);
  const std::vector<double> depth = call.KnownReals(1);
  call.Require(
      depth.size() == 1 && depth[0] >= 1 && depth[0] <= 1 << 24 && call[2].shape() == Shape{2},
      "it needs a depth from 1 to 2^24, and two values");
  const Tensor places = WithUnitAxis(
      FromStart(Convert(call[0], ElementType::kI32), {static_cast<int64_t>(depth[0])}), axis);
  Shape shape = places.shape();
  shape[axis] = depth[0];
  const auto value = [&](int64_t which) { return Spread(Pick(call[2], 0, {which}), shape); };
  return {Select(Spread(places, shape) == Iota(call.builder(), shape, axis), value(1), value(0))};
}

Bindings TopKRule(const Call& call) {
  const int rank = call[0].rank();
  const int axis = call.Axis(call.Integer("axis", -1), rank);
  const Dimensions order = Concatenated(OtherDimensions(rank, {axis}), {axis});
  const auto oriented = [&](const Tensor& x) {
    return call.Integer("largest", 1) != 0 ? x : IsFloat(x.element()) ? -x : ~x;
  };
  const Tensors top = TopK(oriented(Transpose(call[0], order)),
                           call.Has(1) ? call.KnownInteger(1) : call.Integer("k"));
  return {MoveDimensions(oriented(top[0]), order),
          MoveDimensions(Convert(top[1], ElementType::kI64), order)};
}

}  // namespace

Rules IndexingRules() {
  return {
      {"Gather", 2, GatherRule, "axis"},
      {"GatherElements", 2, GatherElementsRule, "axis"},
      {"GatherND", 2, GatherNdRule, "batch_dims"},
      {"Scatter", 3, ScatterElementsRule, "axis"},
      {"ScatterElements", 3, ScatterElementsRule, "axis reduction"},
      {"ScatterND", 3, ScatterNdRule, "reduction"},
      {"OneHot", 3, OneHotRule, "axis"},
      {"TopK", 2, TopKRule, "axis k largest sorted"},
  };
}

}  // namespace tpuvp::compiler::onnx
