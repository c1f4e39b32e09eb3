// Operators that make constants, or give elements new places that are known when compiling.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "firmware/compiler/frontends/onnx/operands.h"
#include "firmware/compiler/frontends/onnx/quantization.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/layout.h"
#include "firmware/compiler/ir/graph/graph_text.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler::onnx {
namespace {

// Reflected, wrapped and edge padding list their indices.
constexpr int64_t kMaxCopiedPad = 1 << 20;

Shape ShapeIn(const Call& call, size_t input) {
  Shape shape = call.KnownIntegers(input);
  if (shape.size() > kMaxTensorRank || !IsCountable(shape) ||
      std::any_of(shape.begin(), shape.end(), [](int64_t size) { return size < 0; })) {
    call.Fail(fmt::format("{:.200} is not a shape", ListText(shape)));
  }
  return shape;
}

Bindings ConstantRule(const Call& call) {
  using Type = AttributeProto::Type;
  GraphBuilder& builder = call.builder();
  const auto length = [](const auto& list) { return Shape{static_cast<int64_t>(list.size())}; };
  if (const auto* one = call.Find("value_int", Type::kInteger)) {
    return {Int64s(builder, {}, one->integers)};
  }
  if (const auto* one = call.Find("value_float", Type::kFloat)) {
    return {Floats(builder, {}, one->floats)};
  }
  if (const auto* list = call.Find("value_ints", Type::kIntegers)) {
    return {Int64s(builder, length(list->integers), list->integers)};
  }
  if (const auto* list = call.Find("value_floats", Type::kFloats)) {
    return {Floats(builder, length(list->floats), list->floats)};
  }
  return {call.Stored(call.Get("value", Type::kTensor))};
}

Bindings ConstantOfShapeRule(const Call& call) {
  const auto* value = call.Find("value", AttributeProto::Type::kTensor);
  const Tensor fill = value != nullptr ? Reshape(call.TensorIn(call.Stored(*value)), {})
                                       : Floats(call.builder(), {}, {0});
  return {Broadcast(fill, ShapeIn(call, 0))};
}

// As a bound of a Python slice.
int64_t BoundWithin(int64_t bound, int64_t size, int64_t lowest, int64_t highest) {
  return std::max(std::min(bound < 0 ? bound + size : bound, highest), lowest);
}

Bindings ShapeRule(const Call& call) {
  const Shape& shape = call[0].shape();
  const int64_t rank = shape.size();
  const int64_t start = BoundWithin(call.Integer("start", 0), rank, 0, rank);
  const int64_t end = BoundWithin(call.Integer("end", rank), rank, start, rank);
  return {Int64s(call.builder(), {end - start}, {shape.begin() + start, shape.begin() + end})};
}

Bindings RangeRule(const Call& call) {
  const Tensors x = Unified(call, {call.Scalar(0), call.Scalar(1), call.Scalar(2)});
  const bool is_real = IsFloat(x[0].element());
  const auto number = [&](size_t input) -> long double {
    if (is_real) return call.KnownReals(input)[0];
    return call.KnownInteger(input);
  };
  call.Require(number(2) != 0, "its step is 0");
  // NumPy's arange, which exporters mean, divides as doubles.
  const double steps = std::ceil(static_cast<double>((number(1) - number(0)) / number(2)));
  call.Require(steps <= INT32_MAX, "it has 2^31 elements or more");
  const Shape shape = {static_cast<int64_t>(std::max(steps, 0.0))};
  const bool fits = !is_real && std::max(std::abs(number(0)), std::abs(number(1))) <= INT32_MAX;
  const ElementType working = is_real ? ElementType::kF32
                              : fits  ? ElementType::kI32
                                      : x[0].element();
  const auto spread = [&](const Tensor& y) { return Spread(Convert(y, working), shape); };
  return {Convert(spread(Iota(call.builder(), shape, 0)) * spread(x[2]) + spread(x[0]),
                  x[0].element())};
}

Bindings ReshapeRule(const Call& call) {
  const Tensor& x = call[0];
  const Shape asked = call.KnownIntegers(1);
  Shape shape = asked;
  int64_t* inferred = nullptr;
  for (int i = 0; i < static_cast<int>(shape.size()); ++i) {
    if (shape[i] == 0 && !call.Flag("allowzero") && i < x.rank()) shape[i] = x.size(i);
    if (shape[i] >= 0) continue;
    call.Require(shape[i] == -1 && inferred == nullptr, "only one size may be negative, and -1");
    *(inferred = &shape[i]) = 1;
  }
  if (inferred != nullptr) {
    const int64_t rest = ElementCount(shape);
    if (rest == 0 || ElementCount(x.shape()) % rest != 0) {
      call.Fail(fmt::format("cannot reshape {} to {}", TypeText(x.type()), ListText(asked)));
    }
    *inferred = ElementCount(x.shape()) / rest;
  }
  return {Reshape(x, shape)};
}

Bindings FlattenRule(const Call& call) {
  const Shape& shape = call[0].shape();
  const int rank = shape.size();
  const int64_t axis = call.Integer("axis", 1);
  const auto cut = shape.begin() + (axis == rank ? rank : call.Axis(axis, rank));
  return {Reshape(call[0], {ElementCount({shape.begin(), cut}), ElementCount({cut, shape.end()})})};
}

Bindings SqueezeRule(const Call& call) {
  const Tensor& x = call[0];
  const std::optional<Shape> axes = call.AttributeOrInput("axes", 1);
  Dimensions dropped;
  for (const int axis : axes ? call.Axes(*axes, x.rank()) : Range(0, x.rank())) {
    call.Require(x.size(axis) == 1 || !axes, "an axis's size is not 1");
    if (x.size(axis) == 1) dropped.push_back(axis);
  }
  return {Reshape(x, SizesOf(x.shape(), OtherDimensions(x.rank(), dropped)))};
}

Bindings UnsqueezeRule(const Call& call) {
  const Tensor& x = call[0];
  const std::optional<Shape> axes = call.AttributeOrInput("axes", 1);
  call.Require(axes && axes->size() <= kMaxTensorRank, "it needs axes, and at most 16");
  Shape shape(x.rank() + axes->size(), 1);
  const Dimensions kept = OtherDimensions(shape.size(), call.Axes(*axes, shape.size()));
  for (int i = 0; i < x.rank(); ++i) shape[kept[i]] = x.size(i);
  return {Reshape(x, shape)};
}

Bindings TransposeRule(const Call& call) {
  Dimensions order = Range(0, call[0].rank());
  std::reverse(order.begin(), order.end());
  if (const auto* perm = call.Find("perm", AttributeProto::Type::kIntegers)) {
    order = call.Axes(perm->integers, order.size());
  }
  return {Transposed(call.Input(0), order)};
}

Bindings ExpandRule(const Call& call) {
  return {Spread(call[0], CommonShape(call.builder(), call[0].shape(), ShapeIn(call, 1)))};
}

Bindings TileRule(const Call& call) {
  Tensor x = call[0];
  const Shape repeats = ShapeIn(call, 1);
  call.Require(repeats.size() == x.shape().size(), "it needs a count for each dimension");
  for (int i = x.rank() - 1; i >= 0; --i) {
    if (repeats[i] != 1) x = MergeDimensions(RepeatEach(WithUnitAxis(x, i), i, repeats[i]), i);
  }
  return {x};
}

Bindings ConcatRule(const Call& call) {
  return {Join(Unified(call, call.AllTensors()), call.Axis(call.Integer("axis"), call[0].rank()))};
}

Bindings SplitRule(const Call& call) {
  const Tensor& x = call[0];
  const int axis = call.Axis(call.Integer("axis", 0), x.rank());
  const int64_t count = call.output_count();
  call.Require(count > 0 && call.Integer("num_outputs", count) == count,
               "num_outputs must be the number of its outputs");
  const Shape sizes = call.AttributeOrInput("split", 1).value_or(Shape());
  call.Require(sizes.empty() || sizes.size() == call.output_count(),
               "it needs a size for each output");
  Bindings parts;
  int64_t rest = x.size(axis);
  for (int64_t i = 0; i < count; ++i) {
    const int64_t size = sizes.empty() ? std::min(CeilDiv(x.size(axis), count), rest) : sizes[i];
    call.Require(size >= 0 && size <= rest && (i + 1 < count || size == rest),
                 "its parts must add up to the size of the axis");
    parts.emplace_back(SliceAlong(x, axis, x.size(axis) - rest, size));
    rest -= size;
  }
  return parts;
}

Bindings SliceRule(const Call& call) {
  const Tensor& x = call[0];
  const Shape starts = call.AttributeOrInput("starts", 1).value_or(Shape());
  const Shape ends = call.AttributeOrInput("ends", 2).value_or(Shape());
  const std::optional<Shape> named = call.AttributeOrInput("axes", 3);
  const Dimensions axes = named ? call.Axes(*named, x.rank()) : Range(0, starts.size());
  const Shape steps = call.Has(4) ? call.KnownIntegers(4) : Shape(starts.size(), 1);
  call.Require(starts.size() <= x.shape().size() && ends.size() == starts.size() &&
                   axes.size() == starts.size() && steps.size() == starts.size(),
               "it needs a start, an end and a step for each of its axes");
  Shape shape = x.shape();
  Positions positions = SamePositions(x.rank());
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t size = x.size(axes[i]);
    if (size == 0) continue;
    call.Require(steps[i] != 0, "a step is 0");
    const int64_t step = std::clamp(steps[i], -size, size);
    const int64_t last = step > 0 ? size : size - 1;
    const int64_t start = BoundWithin(starts[i], size, 0, last);
    const int64_t end = BoundWithin(ends[i], size, step > 0 ? 0 : -1, last);
    const int64_t span = std::max<int64_t>(step > 0 ? end - start : start - end, 0);
    shape[axes[i]] = CeilDiv(span, std::abs(step));
    positions[axes[i]] = Position::Along(axes[i], step, start);
  }
  return {View(x, shape, positions)};
}

// The element that a place outside 0 to size - 1 copies.
int64_t CopiedPlace(std::string_view mode, int64_t place, int64_t size) {
  if (mode == "edge" || size == 1) return std::clamp<int64_t>(place, 0, size - 1);
  const int64_t period = mode == "wrap" ? size : 2 * (size - 1);
  const int64_t within = (place % period + period) % period;
  return within < size ? within : period - within;
}

Tensor PadWithCopies(const Tensor& x, int axis, const Padding& padding, std::string_view mode) {
  const int64_t size = x.size(axis);
  const Tensor kept =
      PadAlong(x, ScalarOf(x, 0), axis,
               {std::min<int64_t>(padding.low, 0), std::min<int64_t>(padding.high, 0)});
  if (padding.low <= 0 && padding.high <= 0) return kept;
  x.Require(size > 0 && std::max(padding.low, padding.high) <= kMaxCopiedPad,
            "this mode needs an input with elements, and pads of at most 2^20");
  const auto border = [&](int64_t first, int64_t end) {
    Shape places;
    for (int64_t place = first; place < end; ++place)
      places.push_back(CopiedPlace(mode, place, size));
    return TakeKnown(x, axis, places);
  };
  return Join({border(-padding.low, 0), kept, border(size, size + padding.high)}, axis);
}

Bindings PadRule(const Call& call) {
  const StoredOrder order({call[0]});
  Tensor x = order.Enter(call[0]);
  const Dimensions axes =
      order.Axes(call.Has(3) ? call.Axes(call.KnownIntegers(3), x.rank()) : Range(0, x.rank()));
  const Shape pads = call.AttributeOrInput("pads", 1).value_or(Shape());
  const auto fits = [](int64_t pad) { return pad >= -INT32_MAX && pad <= INT32_MAX; };
  call.Require(pads.size() == 2 * axes.size() && std::all_of(pads.begin(), pads.end(), fits),
               "it needs two pads for each axis, each within 32 bits");
  std::vector<Padding> padding(x.rank());
  for (size_t i = 0; i < axes.size(); ++i) padding[axes[i]] = {pads[i], pads[axes.size() + i]};
  const std::string_view mode = call.Choice("mode", {"constant", "reflect", "edge", "wrap"});
  if (mode != "constant") {
    for (const int axis : axes) x = PadWithCopies(x, axis, padding[axis], mode);
    return {order.Leave(x)};
  }
  const Tensor fill =
      call.Has(2) && !call[2].empty()
          ? call.Scalar(2)
          : Convert(Floats(call.builder(), {}, {call.Float("value", 0)}), x.element());
  const Tensors pair = Unified(call, {x, fill});
  return {order.Leave(Pad(pair[0], pair[1], padding))};
}

int64_t BlockSizeOf(const Call& call) {
  const int64_t block = call.Integer("blocksize");
  call.Require(call[0].rank() == 4 && block > 0 && block <= INT32_MAX,
               "it needs an input of 4 dimensions and a positive blocksize");
  return block;
}

Bindings DepthToSpaceRule(const Call& call) {
  const int64_t block = BlockSizeOf(call);
  const bool depth_last = call.Choice("mode", {"DCR", "CRD"}) == "DCR";
  const int first = depth_last ? 1 : 2;
  const int64_t depth = std::max<int64_t>(call[0].size(1) / (block * block), 1);
  Tensor x = SplitDimension(call[0], 1, depth_last ? block * block : depth);
  call.Require(x.size(first) == block * block, "the channels must divide by blocksize squared");
  // [batch, row, row in block, column, column in block, channel]
  x = Transpose(SplitDimension(x, first, block), {0, 4, first, 5, first + 1, depth_last ? 3 : 1});
  return {Transpose(MergeDimensions(MergeDimensions(x, 3), 1), {0, 3, 1, 2})};
}

Bindings SpaceToDepthRule(const Call& call) {
  const int64_t block = BlockSizeOf(call);
  Tensor x = call[0];
  for (const int axis : {3, 2}) {
    call.Require(x.size(axis) % block == 0, "the height and the width must divide by blocksize");
    x = SplitDimension(x, axis, x.size(axis) / block);
  }
  // [batch, row, column, row in block, column in block, channel]
  x = Transpose(x, {0, 2, 4, 3, 5, 1});
  return {Transpose(MergeDimensions(MergeDimensions(x, 4), 3), {0, 3, 1, 2})};
}

// 0 on the main diagonal of the last two dimensions, and positive above it.
Tensor DiagonalNumbers(const Tensor& x) {
  x.Require(x.rank() >= 2, "it needs an input of at least 2 dimensions");
  return Iota(x.builder(), x.shape(), x.rank() - 1) - Iota(x.builder(), x.shape(), x.rank() - 2);
}

Bindings TriluRule(const Call& call) {
  const Tensor& x = call[0];
  const Tensor diagonals = DiagonalNumbers(x);
  const Tensor k =
      call.Has(1) ? Convert(call.Scalar(1), ElementType::kI64) : Int64s(call.builder(), {}, {0});
  const Tensor edge =
      Spread(Convert(Clamp(-INT32_MAX, k, INT32_MAX), ElementType::kI32), x.shape());
  return {Select(call.Integer("upper", 1) != 0 ? diagonals >= edge : diagonals <= edge, x, 0)};
}

Bindings EyeLikeRule(const Call& call) {
  const int64_t type = call.Integer("dtype", 0);
  const int64_t k = std::clamp<int64_t>(call.Integer("k", 0), -INT32_MAX, INT32_MAX);
  return {Convert(DiagonalNumbers(call[0]) == k,
                  type != 0 ? call.TypeNumbered(type) : call[0].element())};
}

}  // namespace

Rules LayoutRules() {
  return {
      {"Constant", 0, ConstantRule, "value value_int value_ints value_float value_floats"},
      {"ConstantOfShape", 1, ConstantOfShapeRule, "value"},
      {"Shape", 1, ShapeRule, "start end"},
      {"Size", 1,
       [](const Call& c) {
         return Bindings{Int64s(c.builder(), {}, {ElementCount(c[0].shape())})};
       }},
      {"Range", 3, RangeRule},
      {"EyeLike", 1, EyeLikeRule, "dtype k"},
      {"Trilu", 2, TriluRule, "upper"},
      {"Reshape", 2, ReshapeRule, "allowzero"},
      {"Flatten", 1, FlattenRule, "axis"},
      {"Squeeze", 2, SqueezeRule, "axes"},
      {"Unsqueeze", 2, UnsqueezeRule, "axes"},
      {"Transpose", 1, TransposeRule, "perm"},
      {"Expand", 2, ExpandRule},
      {"Tile", 2, TileRule, "", 6},
      {"Concat", kAnyInputCount, ConcatRule, "axis"},
      {"Split", 2, SplitRule, "axis split num_outputs"},
      {"Slice", 5, SliceRule, "starts ends axes"},
      {"Pad", 4, PadRule, "mode pads value"},
      {"DepthToSpace", 1, DepthToSpaceRule, "blocksize mode"},
      {"SpaceToDepth", 1, SpaceToDepthRule, "blocksize"},
  };
}

}  // namespace tpuvp::compiler::onnx
