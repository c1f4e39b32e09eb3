#include "firmware/compiler/frontends/tensor/layout.h"

#include <algorithm>

#include "support/arithmetic.h"

namespace tpuvp::compiler {
namespace {

void RequireOneEach(const Tensor& tensor, size_t count) {
  tensor.Require(count == tensor.shape().size(),
                 "its attributes need one entry for each dimension of the operand");
}

// Fills what lies outside a block of the given shape, one slab at a time.
Tensor Borders(const Tensor& fill, const Shape& shape, const Shape& block_shape,
               const Positions& block) {
  Tensor result = Undefined(fill.builder(), {fill.element(), shape});
  Shape slab = shape;
  Positions place = SamePositions(shape.size());
  for (size_t i = 0; i < shape.size(); ++i) {
    const int64_t end = block[i].offset + block_shape[i];
    for (const auto& [first, last] : {std::pair(int64_t{0}, block[i].offset), {end, shape[i]}}) {
      slab[i] = last - first;
      place[i].offset = first;
      result = Update(result, Broadcast(fill, slab), place);
    }
    slab[i] = block_shape[i];
    place[i].offset = block[i].offset;
  }
  return result;
}

}  // namespace

Tensor Broadcast(const Tensor& source, const Shape& shape, const Dimensions& dimensions) {
  RequireOneEach(source, dimensions.size());
  RequireDimensions(source.builder(), dimensions, shape.size());
  Positions positions(source.rank());
  for (int i = 0; i < source.rank(); ++i) {
    if (source.size(i) == 1) continue;
    source.Require(source.size(i) == shape[dimensions[i]], "only a size of 1 can be broadcast");
    positions[i] = Position::Along(dimensions[i]);
  }
  return View(source, shape, positions);
}

Tensor Transpose(const Tensor& source, const Dimensions& order) {
  RequireOneEach(source, order.size());
  RequireDimensions(source.builder(), order, source.rank());
  Positions positions(source.rank());
  for (int i = 0; i < source.rank(); ++i) positions[order[i]] = Position::Along(i);
  return View(source, SizesOf(source.shape(), order), positions);
}

Tensor MoveDimensions(const Tensor& source, const Dimensions& places) {
  RequireOneEach(source, places.size());
  RequireDimensions(source.builder(), places, source.rank());
  Dimensions order(source.rank());
  for (int i = 0; i < source.rank(); ++i) order[places[i]] = i;
  return Transpose(source, order);
}

Tensor Reverse(const Tensor& source, const Dimensions& dimensions) {
  RequireDimensions(source.builder(), dimensions, source.rank());
  Positions positions = SamePositions(source.rank());
  for (const int i : dimensions) positions[i] = Position::Along(i, -1, source.size(i) - 1);
  return View(source, source.shape(), positions);
}

Tensor Slice(const Tensor& source, const Shape& starts, const Shape& limits, const Shape& strides) {
  for (const Shape* list : {&starts, &limits, &strides}) RequireOneEach(source, list->size());
  Shape shape;
  Positions positions;
  for (int i = 0; i < source.rank(); ++i) {
    source.Require(0 <= starts[i] && starts[i] <= limits[i] && limits[i] <= source.size(i),
                   "the slice must lie within the operand");
    source.Require(strides[i] > 0, "strides must be positive");
    shape.push_back(CeilDiv(limits[i] - starts[i], strides[i]));
    positions.push_back(Position::Along(i, strides[i], starts[i]));
  }
  return View(source, shape, positions);
}

Tensor SliceAlong(const Tensor& source, int dimension, int64_t start, int64_t count) {
  Shape shape = source.shape();
  Positions positions = SamePositions(source.rank());
  shape[dimension] = count;
  positions[dimension].offset = start;
  return View(source, shape, positions);
}

Tensor Pick(const Tensor& source, int dimension, const Position& position) {
  Positions positions = SamePositions(source.rank() - 1);
  positions.insert(positions.begin() + dimension, position);
  return View(source, SizesOf(source.shape(), OtherDimensions(source.rank(), {dimension})),
              positions);
}

Tensor SplitDimension(const Tensor& source, int dimension, int64_t outer) {
  RequireDimensions(source.builder(), {dimension}, source.rank());
  if (outer <= 0 || source.size(dimension) % outer != 0) {
    source.builder().Fail("a dimension of size " + std::to_string(source.size(dimension)) +
                          " does not divide into " + std::to_string(outer) + " parts");
  }
  Shape shape = source.shape();
  shape[dimension] /= outer;
  shape.insert(shape.begin() + dimension, outer);
  Positions positions = SamePositions(shape.size());
  positions[dimension + 1].terms.push_back({dimension, shape[dimension + 1]});
  positions.erase(positions.begin() + dimension);
  return View(source, shape, positions);
}

Tensor MergeDimensions(const Tensor& source, int dimension) {
  Shape shape = source.shape();
  shape[dimension + 1] *= shape[dimension];
  shape.erase(shape.begin() + dimension);
  return Reshape(source, shape);
}

Tensor Concatenate(const Tensors& parts, int dimension) {
  const Tensor& first = parts[0];
  RequireDimensions(first.builder(), {dimension}, first.rank());
  const Dimensions others = OtherDimensions(first.rank(), {dimension});
  TensorType type = first.type();
  type.shape[dimension] = 0;
  for (const Tensor& part : parts) {
    first.Require(part.rank() == first.rank() &&
                      SizesOf(part.shape(), others) == SizesOf(first.shape(), others),
                  "the operands may differ only along the joined dimension");
    type.shape[dimension] += part.size(dimension);
  }
  Tensor result = Undefined(first.builder(), type);
  Positions place = SamePositions(first.rank());
  for (const Tensor& part : parts) {
    result = Update(result, part, place);
    place[dimension].offset += part.size(dimension);
  }
  return result;
}

Tensor Stack(const Tensors& parts) {
  Tensors columns;
  for (const Tensor& part : parts)
    columns.push_back(Reshape(part, Concatenated(part.shape(), {1})));
  return Concatenate(columns, parts[0].rank());
}

int64_t PaddedSize(const Tensor& source, int dimension, const Padding& padding) {
  const auto [low, high, interior] = padding;
  const int64_t size = source.size(dimension);
  source.Require(interior >= 0, "interior padding and dilation cannot be negative");
  source.Require(IsCountable({size, interior + 1}), "the result has too many elements");
  const int64_t padded = low + std::max<int64_t>(size * (interior + 1) - interior, 0) + high;
  source.Require(padded >= 0, "negative padding cuts off more than there is");
  return padded;
}

Tensor Pad(const Tensor& source, const Tensor& fill, const std::vector<Padding>& padding) {
  RequireOneEach(source, padding.size());
  RequireTypes(source.builder(), "the padding value is", {fill.type()}, {{source.element(), {}}});
  Shape shape;
  Shape kept_shape;
  Positions kept;
  Positions place;
  bool has_gaps = false;
  for (int i = 0; i < source.rank(); ++i) {
    const auto [low, high, interior] = padding[i];
    shape.push_back(PaddedSize(source, i, padding[i]));
    const int64_t step = interior + 1;
    const int64_t first = CeilDiv(std::max<int64_t>(-low, 0), step);
    const int64_t end = source.size(i) - CeilDiv(std::max<int64_t>(-high, 0), step);
    kept_shape.push_back(std::max<int64_t>(end - first, 0));
    kept.push_back(Position::Along(i, 1, first));
    place.push_back(Position::Along(i, step, low + first * step));
    has_gaps |= interior > 0 && kept_shape[i] > 1;
  }
  source.Require(IsCountable(shape), "the result has too many elements");
  const Tensor inside = View(source, kept_shape, kept);
  const Tensor outside =
      has_gaps || inside.empty() ? Broadcast(fill, shape) : Borders(fill, shape, kept_shape, place);
  return Update(outside, inside, place);
}

Tensor PadAlong(const Tensor& source, const Tensor& fill, int dimension, const Padding& padding) {
  std::vector<Padding> all(source.rank());
  all[dimension] = padding;
  return Pad(source, fill, all);
}

int64_t WindowCount(const Tensor& source, int64_t padded_size, const Window& window) {
  source.Require(window.size >= 0 && window.stride > 0 && window.dilation > 0,
                 "window sizes, strides and dilations must be positive");
  source.Require(IsCountable({window.size, window.dilation}), "the window has too many elements");
  const int64_t span = window.size == 0 ? 0 : (window.size - 1) * window.dilation + 1;
  return padded_size >= std::max<int64_t>(span, 1) ? (padded_size - span) / window.stride + 1 : 0;
}

Tensor PadForWindows(const Tensor& source, const Tensor& fill,
                     const std::vector<Padding>& padding) {
  RequireOneEach(source, padding.size());
  RequireTypes(source.builder(), "the padding value is", {fill.type()}, {{source.element(), {}}});
  TensorType type = source.type();
  op::Pad border;
  std::vector<Padding> rest;
  int padded_dimensions = 0;
  for (int i = 0; i < source.rank(); ++i) {
    const auto [low, high, interior] = padding[i];
    type.shape[i] = PaddedSize(source, i, padding[i]);
    border.low.push_back(std::max<int64_t>(low, 0));
    rest.push_back({std::min<int64_t>(low, 0), std::min<int64_t>(high, 0), interior});
    padded_dimensions += low > 0 || high > 0;
    // Gaps are stored anyway, and the border with them.
    if (interior > 0 || source.size(i) + rest[i].low + rest[i].high <= 0)
      return Pad(source, fill, padding);
  }
  const std::optional<uint32_t> bits = SplatBits(fill.value());
  if (!bits || source.wide() || padded_dimensions == 0 ||
      padded_dimensions > op::kMaxPaddedDimensions) {
    return Pad(source, fill, padding);
  }
  border.lane_bits = *bits;
  return {source.builder(), source.builder().Add(border, {Pad(source, fill, rest).value()}, type)};
}

Tensor PadForWindows(const Tensor& source, const Tensor& fill, const std::vector<Window>& windows) {
  std::vector<Padding> padding;
  for (const Window& window : windows) padding.push_back(window.padding);
  return PadForWindows(source, fill, padding);
}

Tensor SlideWindows(const Tensor& padded, const std::vector<Window>& windows) {
  const int rank = padded.rank();
  Shape shape(2 * rank);
  Positions positions;
  for (int i = 0; i < rank; ++i) {
    const Window& window = windows[i];
    shape[i] = WindowCount(padded, padded.size(i), window);
    shape[rank + i] = window.size;
    positions.push_back({0, {{i, window.stride}, {rank + i, window.dilation}}, {}});
  }
  return View(padded, shape, positions);
}

}  // namespace tpuvp::compiler
