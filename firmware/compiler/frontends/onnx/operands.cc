#include "firmware/compiler/frontends/onnx/operands.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "firmware/compiler/frontends/onnx/stored_tensors.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/indexing.h"
#include "firmware/compiler/frontends/tensor/reduction.h"
#include "firmware/compiler/ir/graph/graph_text.h"

namespace tpuvp::compiler::onnx {
namespace {

// Any two indices are a run, so every part of a shape is taken by views.
constexpr size_t kMaxViewedRuns = kMaxShapeElements / 2;

// By falling stride. Dimensions of size 1 keep their places, and a broadcast has no order.
Dimensions OrderInMemory(const Tensor& x) {
  Dimensions order = Range(0, x.rank());
  const Node& node = *x.value().node;
  const auto* view = node.As<op::View>();
  if (view == nullptr) return order;
  const Shape pitches = DenseStrides(node.operands[0].shape(), 1);
  Shape strides(x.rank());
  for (size_t i = 0; i < pitches.size(); ++i) {
    for (const auto& [dimension, step] : view->coordinates[i].terms) {
      strides[dimension] += std::abs(step) * pitches[i];
    }
  }
  Dimensions places;
  for (int i = 0; i < x.rank(); ++i) {
    if (x.size(i) == 1) continue;
    if (strides[i] == 0) return order;
    places.push_back(i);
  }
  Dimensions sorted = places;
  std::stable_sort(sorted.begin(), sorted.end(),
                   [&](int a, int b) { return strides[a] > strides[b]; });
  for (size_t i = 0; i < places.size(); ++i) order[places[i]] = sorted[i];
  return order;
}

template <typename Number>
std::string BytesOfList(const std::vector<Number>& list) {
  return list.empty() ? std::string()
                      : std::string(reinterpret_cast<const char*>(list.data()),
                                    list.size() * sizeof(Number));
}

}  // namespace

StoredOrder::StoredOrder(const Tensors& tensors) {
  for (const Tensor& tensor : tensors) {
    order_ = OrderInMemory(tensor.low());
    if (!std::is_sorted(order_.begin(), order_.end())) break;
  }
}

Tensor StoredOrder::Enter(const Tensor& x) const {
  return std::is_sorted(order_.begin(), order_.end()) ? x : Transpose(x, order_);
}

Tensor StoredOrder::Leave(const Tensor& x) const {
  return std::is_sorted(order_.begin(), order_.end()) ? x : MoveDimensions(x, order_);
}

int StoredOrder::Axis(int dimension) const {
  return std::find(order_.begin(), order_.end(), dimension) - order_.begin();
}

Dimensions StoredOrder::Axes(const Dimensions& dimensions) const {
  Dimensions places;
  for (const int dimension : dimensions) places.push_back(Axis(dimension));
  return places;
}

Tensor Spread(const Tensor& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  if (CommonShape(x.builder(), x.shape(), shape) != shape) {
    x.builder().Fail(
        fmt::format("cannot broadcast {} to {}", ListText(x.shape()), ListText(shape)));
  }
  return Broadcast(x, shape, Range(shape.size() - x.rank(), shape.size()));
}

Shape CommonShape(const GraphBuilder& builder, const Shape& a, const Shape& b) {
  if (a.size() < b.size()) return CommonShape(builder, b, a);
  Shape shape = a;
  for (size_t i = 0; i < b.size(); ++i) {
    int64_t& size = shape[a.size() - b.size() + i];
    if (size == 1) size = b[i];
    if (size == b[i] || b[i] == 1) continue;
    builder.Fail(fmt::format("the shapes {} and {} do not broadcast", ListText(a), ListText(b)));
  }
  return shape;
}

Tensor Elementwise(Tensors operands, const std::function<Tensor(const Tensors&)>& function) {
  Shape shape;
  for (const Tensor& x : operands) shape = CommonShape(x.builder(), shape, x.shape());
  for (Tensor& x : operands) x = Spread(x, shape);
  const StoredOrder order(operands);
  for (Tensor& x : operands) x = order.Enter(x);
  return order.Leave(function(operands));
}

Tensor Zip(Operator function, const Tensor& a, const Tensor& b) {
  return Elementwise({a, b}, [&](const Tensors& x) { return function(x[0], x[1]); });
}

Tensor AlongAxis(const Tensor& list, int axis, int rank) {
  Shape shape(rank, 1);
  if (rank > 0) shape[axis] = ElementCount(list.shape());
  return Reshape(list, shape);
}

Tensors Unified(const Call& call, Tensors operands) {
  const auto is_bf16 = [](const Tensor& x) { return x.element() == ElementType::kBf16; };
  const bool narrows = call.as_bf16() && std::any_of(operands.begin(), operands.end(), is_bf16);
  for (Tensor& x : operands) {
    if (narrows && x.element() == ElementType::kF32) {
      x = Elementwise({x}, [](const Tensors& f) { return Relabel(f[0], ElementType::kBf16); });
    }
    if (x.element() == operands[0].element()) continue;
    call.Fail(fmt::format("its inputs have the types {} and {}; cast one of them",
                          NameOf(operands[0].element()), NameOf(x.element())));
  }
  return operands;
}

Tensor Deployed(const Call& call, const Tensor& x) {
  if (!call.as_bf16() || x.element() != ElementType::kF32) return x;
  return Elementwise({x}, [](const Tensors& f) { return Convert(f[0], ElementType::kBf16); });
}

Tensor AsF32(const Tensor& x) {
  x.Require(IsFloat(x.element()), "it takes only floats");
  return Relabel(x, ElementType::kF32);
}

bool IsZero(const Tensor& x) { return !x.wide() && SplatBits(x.value()) == 0U; }

Tensor ScalarOf(const Tensor& like, double number) {
  return Full(like.builder(), {like.element(), {}}, number);
}

Tensor LowestOf(const Tensor& like) {
  const ElementType element = like.element();
  if (IsFloat(element)) return ScalarOf(like, -INFINITY);
  return ScalarOf(like, IsSigned(element) ? -std::ldexp(1, WidthInBits(element) - 1) : 0);
}

Tensor HighestOf(const Tensor& like) {
  return IsFloat(like.element()) ? ScalarOf(like, INFINITY) : ~LowestOf(like);
}

Tensor Int64s(GraphBuilder& builder, const Shape& shape, const Shape& elements) {
  return Constant(builder, {ElementType::kI64, shape}, BytesOfList(elements));
}

Tensor Floats(GraphBuilder& builder, const Shape& shape, const std::vector<double>& elements) {
  return Constant(builder, {ElementType::kF32, shape},
                  BytesOfList(std::vector<float>(elements.begin(), elements.end())));
}

Tensor ReduceKeeping(const Tensor& x, const Dimensions& dimensions, Operator combine,
                     const Tensor& start) {
  if (dimensions.empty()) return x;
  Shape shape = x.shape();
  for (const int dimension : dimensions) shape[dimension] = 1;
  const auto of_pair = [&](const Tensors& pair) { return Tensors{combine(pair[0], pair[1])}; };
  return Reshape(Reduce({x}, {start}, dimensions, of_pair)[0], shape);
}

Tensor SumKeeping(const Tensor& x, const Dimensions& dimensions) {
  return ReduceKeeping(x, dimensions, operator+, ScalarOf(x, 0));
}

Tensor Softmax(const Tensor& x, const Dimensions& dimensions) {
  const Tensor largest = ReduceKeeping(x, dimensions, Maximum, LowestOf(x));
  const Tensor weights = Lane("v.exp", x.element(), {x - Spread(largest, x.shape())});
  return weights / Spread(SumKeeping(weights, dimensions), x.shape());
}

Tensor Take(const Tensor& x, int axis, const Tensor& indices) {
  IndexMap map;
  map.window =
      Concatenated(Range(0, axis), Range(axis + indices.rank(), x.rank() - 1 + indices.rank()));
  map.collapsed = map.indexed = {axis};
  map.index_dimension = indices.rank();
  Shape sizes = x.shape();
  sizes[axis] = std::min<int64_t>(sizes[axis], 1);
  return Gather(x, indices, map, sizes);
}

Tensor TakeKnown(const Tensor& x, int axis, const Shape& indices) {
  Tensors runs;
  for (size_t first = 0, end = 0; first < indices.size(); first = end) {
    if (runs.size() == kMaxViewedRuns) {
      const StoredOrder order({x});
      const Tensor list =
          Constant(x.builder(), {ElementType::kI32, {static_cast<int64_t>(indices.size())}},
                   BytesOfList(std::vector<int32_t>(indices.begin(), indices.end())));
      return order.Leave(Take(order.Enter(x), order.Axis(axis), list));
    }
    const int64_t step = first + 1 < indices.size() ? indices[first + 1] - indices[first] : 0;
    for (end = first + 1; end < indices.size() && indices[end] - indices[end - 1] == step;) ++end;
    Shape shape = x.shape();
    shape[axis] = end - first;
    Positions positions = SamePositions(x.rank());
    positions[axis] = Position::Along(axis, step, indices[first]);
    runs.push_back(View(x, shape, positions));
  }
  return runs.empty() ? SliceAlong(x, axis, 0, 0) : Join(runs, axis);
}

Tensor RepeatEach(const Tensor& x, int axis, int64_t times) {
  if (times == 1) return x;
  Shape shape = x.shape();
  shape.insert(shape.begin() + axis + 1, times);
  x.Require(IsCountable(shape), "the result has too many elements");
  return MergeDimensions(Broadcast(x, shape, OtherDimensions(shape.size(), {axis + 1})), axis);
}

Tensor Join(Tensors parts, int axis) {
  if (parts.size() == 1) return parts[0];
  int64_t length = 0;
  for (const Tensor& part : parts) {
    part.Require(part.rank() == parts[0].rank(), "its inputs differ in rank");
    length += part.size(axis);
    part.Require(length <= kMaxElements, "the result has too many elements");
  }
  const StoredOrder order(parts);
  for (Tensor& part : parts) part = order.Enter(part);
  return order.Leave(Concatenate(parts, order.Axis(axis)));
}

Tensor WithUnitAxis(const Tensor& x, int axis) {
  Shape shape = x.shape();
  shape.insert(shape.begin() + axis, 1);
  return Reshape(x, shape);
}

}  // namespace tpuvp::compiler::onnx
