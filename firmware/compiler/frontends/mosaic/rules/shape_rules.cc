// Operations that move, reduce or multiply whole vectors.

#include <algorithm>
#include <cmath>

#include "firmware/compiler/frontends/mosaic/rules/rule_table.h"
#include "firmware/compiler/frontends/stablehlo/literals.h"
#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/contraction.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/reduction.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler::mosaic {
namespace {

using Combiner = Tensor (*)(const Operand&, const Operand&);

int DimensionOf(const Call& call, std::string_view attribute) {
  const int dimension = call.Integer(attribute);
  RequireDimensions(call.builder(), {dimension}, call[0].rank());
  return dimension;
}

Tensor BroadcastRule(const Call& call) {
  const int rank = call.result().shape.size();
  call.Require(call[0].rank() <= rank, "it cannot drop dimensions");
  return Broadcast(call[0], call.result().shape, Range(rank - call[0].rank(), rank));
}

Tensor ReshapeRule(const Call& call) {
  call.Require(ElementCount(call[0].shape()) == ElementCount(call.result().shape),
               "it must keep the number of elements");
  return Reshape(call[0], call.result().shape);
}

Tensor SliceRule(const Call& call) {
  Shape starts(call[0].rank());
  Shape limits = call[0].shape();
  const Shape offsets = call.Integers("offsets");
  const Shape sizes = call.Integers("sizes", offsets.size(), 1);
  call.Require(
      offsets.size() <= starts.size() && call.Integers("strides") == Shape(offsets.size(), 1),
      "it needs an offset and a stride of 1 for each dimension that it cuts");
  for (size_t i = 0; i < offsets.size(); ++i) limits[i] = (starts[i] = offsets[i]) + sizes[i];
  return Slice(call[0], starts, limits, Shape(starts.size(), 1));
}

Tensor ExtractRule(const Call& call) {
  Tensor x = call[0];
  for (const int64_t position : call.Integers("static_position")) {
    call.Require(x.rank() > 0, "it has too many positions");
    x = Pick(x, 0, {position});
  }
  return x;
}

Tensor IotaRule(const Call& call) {
  const Shape& shape = call.result().shape;
  const Dimensions dimensions = call.Dims("dimensions");
  RequireDimensions(call.builder(), dimensions, shape.size());
  Tensor count = Full(call.builder(), {ElementType::kI32, shape}, 0);
  for (const int dimension : dimensions)
    count = count * shape[dimension] + Iota(call.builder(), shape, dimension);
  return Convert(count, call.result().element);
}

Tensor Tiled(const Tensor& x, int dimension, int64_t times) {
  Shape shape = x.shape();
  shape.insert(shape.begin() + dimension, times);
  return MergeDimensions(Broadcast(x, shape, OtherDimensions(shape.size(), {dimension})),
                         dimension);
}

Tensor ConcatenateRule(const Call& call) {
  const Tensors& parts = call.operands();
  const int dimension = DimensionOf(call, "dimension");
  const auto is_first = [&](const Tensor& part) { return part.value() == parts[0].value(); };
  return std::all_of(parts.begin(), parts.end(), is_first)
             ? Tiled(parts[0], dimension, parts.size())
             : Concatenate(parts, dimension);
}

// As jnp.roll, and each position along the stride's dimension goes that much further. The result is
// a window onto copies of the operand laid end to end.
Tensor RotateRule(const Call& call) {
  const Tensor& x = call[0];
  RequireTypes(call.builder(), "the amount is", {call[1].type()}, {{ElementType::kI32, {}}});
  const int dimension = DimensionOf(call, "dimension");
  const int64_t size = x.size(dimension);
  const int64_t stride = (call.Integer("stride", 0) % size + size) % size;
  const int along =
      call.Find("stride_dimension") ? DimensionOf(call, "stride_dimension") : dimension;
  call.Require(stride == 0 || along != dimension, "a stride needs a dimension of its own");
  const int64_t spare_copies = CeilDiv(stride * (x.size(along) - 1), size);
  Positions positions = SamePositions(x.rank());
  positions[dimension].offset = spare_copies * size;
  positions[dimension].terms.push_back({along, -stride});
  positions[dimension].dynamic = ((size - call[1] % size) % size).value();
  return View(Barrier(Tiled(x, dimension, spare_copies + 2)), x.shape(), positions);
}

// As take_along_axis.
Tensor GatherRule(const Call& call) {
  const Dimensions along = call.Dims("dimensions");
  RequireDimensions(call.builder(), along, call[0].rank());
  const Dimensions others = OtherDimensions(call[0].rank(), along);
  call.Require(along.size() == 1 && call[1].rank() == call[0].rank() &&
                   !IsFloat(call[1].element()) &&
                   SizesOf(call[0].shape(), others) == SizesOf(call[1].shape(), others),
               "its indices must match its operand in all but one dimension");
  const Dimensions order = Concatenated(others, along);
  const int64_t lists = ElementCount(SizesOf(call[0].shape(), others));
  const int64_t size = call[0].size(along[0]);
  const int64_t count = call[1].size(along[0]);
  const Tensor table = Reshape(Transpose(call[0], order), {lists, size, 1});
  const Tensor indices = Transpose(Convert(call[1], ElementType::kI32), order);
  const Tensor rows =
      Reshape((size & (size - 1)) == 0 ? indices & (size - 1) : (indices % size + size) % size,
              {lists, count});
  const Value found = call.builder().Add(op::Lookup{}, PartsOf({table, rows}),
                                         {table.element(), {lists, count, 1}});
  return MoveDimensions(Reshape({call.builder(), found}, indices.shape()), order);
}

// As a Bitcast to narrower signed integers, with the pieces of an element in a dimension before the
// last. It takes two shifts, whose amounts are computed only once.
Tensor SignedPieces(const Tensor& x, ElementType element) {
  const int width = WidthInBits(element);
  const int place = x.rank() - 1;
  Shape shape = x.shape();
  shape.insert(shape.begin() + place, WidthInBits(x.element()) / width);
  const Tensor to_top = Barrier(32 - width - width * Iota(x.builder(), {shape[place]}, 0));
  const Tensor top = Lane("v.sll", ElementType::kI32,
                          {Broadcast(x, shape, OtherDimensions(shape.size(), {place})),
                           Broadcast(to_top, shape, {place})});
  return Lane("v.sra", element, {top, FullLike(top, 32 - width)});
}

Tensor BitcastRule(const Call& call) {
  return {call.builder(), RowsBitcast(call.builder(), call[0].value(), call.result().element)};
}

Tensor Reduced(const Tensor& x, const Tensor& start, const Dimensions& dimensions,
               Combiner combine) {
  return Reduce({x}, {start}, dimensions,
                [=](const Tensors& pair) { return Tensors{combine(pair[0], pair[1])}; })[0];
}

Tensor ReductionRule(const Call& call) {
  constexpr std::pair<std::string_view, Combiner> kKinds[] = {{"add", operator+ },
                                                               {"mul", operator* },
                                                                {"maximumf", Maximum},
                                                                {"minimumf", Minimum},
                                                                {"maxsi", Maximum},
                                                                {"minsi", Minimum}};
  const std::optional<uint32_t> bits = SplatBits(call[1].value());
  call.Require(bits.has_value(), "it must start from a constant");
  const Tensor start(call.builder(), call.builder().Splat({call[1].element(), {}}, *bits));
  for (const auto& [name, combine] : kKinds) {
    if (name == LastWord(call.Get("kind")))
      return Reduced(call[0], start, call.Dims("reduction_dims"), combine);
  }
  call.builder().Fail("this kind of reduction is not supported");
}

// The first position that holds the extreme, or a NaN.
Tensor ReduceIndexRule(const Call& call) {
  const Tensor& x = call[0];
  const std::string_view kind = LastWord(call.Get("kind"));
  call.Require(IsFloat(x.element()) && (kind == "arg_max" || kind == "arg_min"),
               "it must be an argmax or an argmin of floats");
  const int axis = DimensionOf(call, "axis");
  const bool largest = kind == "arg_max";
  const Tensor start = Full(call.builder(), {x.element(), {}}, largest ? -INFINITY : INFINITY);
  const Tensor extreme = Broadcast(Reduced(x, start, {axis}, largest ? Maximum : Minimum),
                                   x.shape(), OtherDimensions(x.rank(), {axis}));
  const Tensor places =
      Select((x == extreme) | (x != x), Iota(call.builder(), x.shape(), axis), x.size(axis));
  return Reduced(places, Full(call.builder(), {ElementType::kI32, {}}, x.size(axis)), {axis},
                 Minimum);
}

// Its dimension numbers are seven lists: contracted and other dimensions of each operand, pairs of
// an operand and a dimension in the result's order, and the batch dimensions of each.
Tensor MatmulRule(const Call& call) {
  call.Find("transpose_lhs_hint");
  const std::vector<stablehlo::Attribute>& lists = call.Get("dimension_numbers").items;
  call.Require(lists.size() == 7 && call.Integer("transpose_lhs", 0) == 0 &&
                   call.Integer("transpose_rhs", 0) == 0,
               "its dimension numbers must say how it multiplies");
  const stablehlo::Attribute* precision = call.Find("precision");
  const bool is_exact = precision != nullptr && LastWord(*precision) == "fp32";
  const op::Dot dot{call.DimsIn(lists[5]), call.DimsIn(lists[6]), call.DimsIn(lists[0]),
                    call.DimsIn(lists[1]),
                    is_exact ? kFullPrecisionPasses : call.builder().limits().f32_passes};
  const Tensor product = DotGeneral(call[0], call[1], dot, call.result().element);

  std::vector<Dimensions> sources;
  for (const int dimension : dot.lhs_batch) sources.push_back({0, dimension});
  for (const int side : {0, 1}) {
    const Dimensions named = Concatenated(call.DimsIn(lists[5 + side]), call.DimsIn(lists[side]));
    for (const int dimension : OtherDimensions(call[side].rank(), named))
      sources.push_back({side, dimension});
  }
  const Dimensions pairs = call.DimsIn(lists[4]);
  Dimensions order;
  for (size_t i = 0; i + 1 < pairs.size(); i += 2) {
    order.push_back(std::find(sources.begin(), sources.end(), Dimensions{pairs[i], pairs[i + 1]}) -
                    sources.begin());
  }
  const Tensor ordered = Transpose(product, order);
  return SplatBits(call[2].value()) == 0U ? ordered : call[2] + ordered;
}

}  // namespace

Value RowsBitcast(GraphBuilder& builder, Value value, ElementType element) {
  const Tensor x(builder, value);
  const int from_bits = WidthInBits(x.element());
  const int to_bits = WidthInBits(element);
  if (from_bits == to_bits) return Bitcast(x, element).value();
  const int rows = x.rank() - 2;
  x.Require(rows >= 0 && x.size(rows) * from_bits % to_bits == 0,
            "its rows do not make whole elements");
  if (from_bits > to_bits && !IsFloat(x.element()) && IsSigned(element))
    return MergeDimensions(SignedPieces(x, element), rows).value();
  const Dimensions swapped = Concatenated(Range(0, rows + 1), {rows + 2, rows + 1});
  if (from_bits > to_bits)
    return MergeDimensions(Transpose(Bitcast(x, element), swapped), rows).value();
  return Bitcast(Transpose(SplitDimension(x, rows, x.size(rows) * from_bits / to_bits), swapped),
                 element)
      .value();
}

std::vector<VectorRule> ShapeRules() {
  using K = RuleKind;
  return {
      {"vector.shape_cast", K::kReshape, 1, ReshapeRule},
      {"tpu.reshape", K::kReshape, 1, ReshapeRule},
      {"vector.broadcast", K::kView, 1, BroadcastRule},
      {"vector.extract", K::kView, 1, ExtractRule},
      {"vector.extract_strided_slice", K::kView, 1, SliceRule},
      {"tpu.iota", K::kView, 0, IotaRule},
      {"tpu.transpose", K::kOther, 1,
       [](const Call& call) { return Transpose(call[0], call.Dims("permutation")); }},
      {"tpu.concatenate", K::kOther, stablehlo::AtLeast(1), ConcatenateRule},
      {"tpu.dynamic_rotate", K::kOther, 2, RotateRule},
      {"tpu.dynamic_gather", K::kOther, 2, GatherRule},
      {"tpu.bitcast", K::kOther, 1, BitcastRule},
      {"vector.multi_reduction", K::kOther, 2, ReductionRule},
      {"tpu.reduce_index", K::kOther, 1, ReduceIndexRule},
      {"tpu.matmul", K::kOther, 3, MatmulRule},
  };
}

}  // namespace tpuvp::compiler::mosaic
