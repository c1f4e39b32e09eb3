#include "firmware/compiler/frontends/tensor/reduction.h"

#include <algorithm>
#include <cmath>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/ir/graph/combiners.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler {
namespace {

constexpr size_t kMaxReducedDimensions = 3;
// A shorter sweep costs less than starting a second kernel.
constexpr int64_t kLongSweep = 512;
// A kernel holds this many times Limits::reduce_elements when it keeps the minor dimension.
constexpr int64_t kColumnAllowance = 8;
// But only this many, however large VMEM is, if it sweeps all the major dimensions, as the gradient
// of a bias does. Partial sums by the first of them let tiles overlap, and cores keep their halves.
constexpr int64_t kMostColumnElements = int64_t{1} << 19;

Tensors SliceEach(const Tensors& tensors, int dimension, int64_t start, int64_t count) {
  return Each(tensors, [&](const Tensor& x) { return SliceAlong(x, dimension, start, count); });
}

// A divisor of `size` not far below `limit` if there is one, since it leaves no remainder.
int64_t ChunkSize(int64_t size, int64_t limit) {
  for (int64_t chunk = limit; chunk > std::max<int64_t>(limit / 4, 1); --chunk) {
    if (size % chunk == 0) return chunk;
  }
  return limit;
}

// Splits a reduction or a scan into stages that each fit a kernel and keep the lanes busy.
class Stages {
 public:
  Stages(const Tensors& starts, const TensorFunction& combine)
      : builder_(starts[0].builder()), combine_(combine), identities_(starts) {
    const Tensor& start = starts[0];
    const VectorOpInfo* sole = SoleInstruction(starts, combine);
    crosses_lanes_ = CrossLaneForm(sole) != nullptr;
    // To a minimum, a maximum, an and or an or, repeating the start makes no difference.
    if (IsSum(sole)) identities_[0] = FullLike(start, 0);
    if (IsProduct(sole)) identities_[0] = FullLike(start, 1);
  }

  Tensors Reduce(const Tensors& inputs, const Tensors& starts, const Dimensions& dimensions) {
    const Shape shape = inputs[0].shape();
    const Shape kept = SizesOf(shape, OtherDimensions(shape.size(), dimensions));
    const int64_t length = ElementCount(SizesOf(shape, dimensions));
    if (length <= 1 || inputs[0].empty()) {
      const Tensors spread = Each(starts, [&](const Tensor& x) { return Broadcast(x, kept); });
      if (inputs[0].empty()) return spread;
      return Combine(combine_, spread,
                     Each(inputs, [&](const Tensor& x) { return Reshape(x, kept); }));
    }
    Dimensions swept;
    std::copy_if(dimensions.begin(), dimensions.end(), std::back_inserter(swept),
                 [&](int dimension) { return shape[dimension] > 1; });
    if (swept != dimensions) return ReduceAndReshape(inputs, starts, swept, kept);

    const int64_t limit = SweepLimit(shape, swept, crosses_lanes_);
    if (length <= limit && swept.size() <= kMaxReducedDimensions) {
      return AddNode(op::Reduce{swept}, inputs, starts, kept);
    }
    Dimensions inner = swept;
    while (inner.size() > kMaxReducedDimensions || ElementCount(SizesOf(shape, inner)) > limit) {
      inner.erase(inner.begin());
    }
    if (inner.empty()) return ReduceInChunks(inputs, starts, swept, limit);
    swept.resize(swept.size() - inner.size());
    return Reduce(Each(Reduce(inputs, identities_, inner), Barrier), starts, swept);
  }

  Tensors Scan(const Tensors& inputs, const Tensors& starts, int dimension) {
    const Shape shape = inputs[0].shape();
    const int64_t length = shape[dimension];
    if (inputs[0].empty()) return inputs;
    const int64_t limit = SweepLimit(shape, {dimension}, /*crosses_lanes=*/false);
    if (length <= limit) return AddNode(op::Scan{dimension}, inputs, starts, shape);

    const int64_t chunk = ChunkSize(length, limit);
    const int64_t chunks = CeilDiv(length, chunk);
    Tensors split;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Padding tail{0, chunks * chunk - length};
      split.push_back(
          SplitDimension(PadAlong(inputs[i], identities_[i], dimension, tail), dimension, chunks));
    }
    const Tensors within = Scan(split, identities_, dimension + 1);
    const auto last = [&](const Tensor& x) { return Pick(x, dimension + 1, {chunk - 1}); };
    Tensors before = Scan(Each(within, last), starts, dimension);
    for (size_t i = 0; i < before.size(); ++i) {
      before[i] = Broadcast(PadAlong(before[i], starts[i], dimension, {1, -1}), split[0].shape(),
                            OtherDimensions(split[0].rank(), {dimension + 1}));
    }
    const auto merge = [&](const Tensor& x) { return Barrier(MergeDimensions(x, dimension)); };
    return SliceEach(Each(Combine(combine_, before, within), merge), dimension, 0, length);
  }

 private:
  RegionBody Body() const {
    return OnParts(Concatenated(identities_, identities_), [this](const Tensors& scalars) {
      const auto middle = scalars.begin() + identities_.size();
      return Combine(combine_, {scalars.begin(), middle}, {middle, scalars.end()});
    });
  }

  // How many elements one stage may sweep.
  int64_t SweepLimit(const Shape& shape, const Dimensions& swept, bool crosses_lanes) const {
    const Limits& limits = builder_.limits();
    int64_t limit = limits.reduce_elements;
    const int64_t columns = ElementCount({shape.begin() + swept.back() + 1, shape.end()});
    const int64_t length = ElementCount(SizesOf(shape, swept));
    const int64_t rows = ElementCount(shape) / length;
    int64_t held = kColumnAllowance * limit;
    if (rows == columns && swept.size() > 1) held = std::min(held, kMostColumnElements);
    limit = std::min(limit, held / std::min(columns, limits.lanes));
    if (!crosses_lanes && length > kLongSweep && rows < limits.lanes) {
      limit = std::min(limit, static_cast<int64_t>(std::sqrt(length)));
    }
    return std::max<int64_t>(limit, 2);
  }

  Tensors AddNode(Operation operation, Tensors inputs, const Tensors& starts, const Shape& shape) {
    // A region that compares must see the values that a store would keep.
    if (!crosses_lanes_) inputs = Each(inputs, Rounded);
    std::vector<TensorType> types;
    for (const Value part : PartsOf(starts)) types.push_back({part.element(), shape});
    return FromParts(
        starts, builder_.AddCombining(std::move(operation), PartsOf(Concatenated(inputs, starts)),
                                      std::move(types), Body()));
  }

  Tensors ReduceAndReshape(const Tensors& inputs, const Tensors& starts,
                           const Dimensions& dimensions, const Shape& shape) {
    return Each(Reduce(inputs, starts, dimensions),
                [&](const Tensor& x) { return Reshape(x, shape); });
  }

  // For a last reduced dimension that is too long by itself.
  Tensors ReduceInChunks(const Tensors& inputs, const Tensors& starts, const Dimensions& swept,
                         int64_t limit) {
    const int last = swept.back();
    const int64_t size = inputs[0].size(last);
    const int64_t chunk = ChunkSize(size, limit);
    const int64_t whole = size - size % chunk;
    const auto split = [&](const Tensor& x) { return SplitDimension(x, last, size / chunk); };
    Tensors partials =
        Reduce(Each(SliceEach(inputs, last, 0, whole), split), identities_, {last + 1});
    if (whole < size) {
      const Tensors rest =
          Reduce(SliceEach(inputs, last, whole, size - whole), identities_, {last});
      for (size_t i = 0; i < rest.size(); ++i) {
        Shape shape = partials[i].shape();
        shape[last] = 1;
        partials[i] = Concatenate({partials[i], Reshape(rest[i], shape)}, last);
      }
    }
    return Reduce(Each(partials, Barrier), starts, swept);
  }

  GraphBuilder& builder_;
  const TensorFunction& combine_;
  Tensors identities_;
  bool crosses_lanes_ = false;
};

Tensors AddScalars(const Tensors& pair) { return {pair[0] + pair[1]}; }

// Partial sums of 16-bit floats would be rounded where they are stored.
bool SumsNarrowFloats(const Tensors& starts, const TensorFunction& combine) {
  if (starts[0].element() == ElementType::kF32) return false;
  const VectorOpInfo* sole = SoleInstruction(starts, combine);
  return sole != nullptr && sole->mnemonic == "v.fadd";
}

bool SumsComplexNumbers(const Tensors& starts, const TensorFunction& combine) {
  if (starts.size() > 1 || !IsComplex(starts[0].element())) return false;
  bool sums = false;
  const auto compare = [&](const Tensors& pair) {
    sums = PartsOf(Combine(combine, {pair[0]}, {pair[1]})) == PartsOf(AddScalars(pair));
    return Tensors{};
  };
  Map(compare, {starts[0], starts[0]});
  return sums;
}

}  // namespace

Tensors Reduce(const Tensors& inputs, const Tensors& starts, Dimensions dimensions,
               const TensorFunction& combine) {
  RequireStarts(inputs, starts);
  RequireDimensions(inputs[0].builder(), dimensions, inputs[0].rank());
  std::sort(dimensions.begin(), dimensions.end());
  const Shape& shape = inputs[0].shape();
  // Gradients of broadcasts are full of these.
  if (ElementCount(SizesOf(shape, dimensions)) == 1 &&
      HasIdentity(SoleInstruction(starts, combine), starts[0]))
    return {Reshape(inputs[0], SizesOf(shape, OtherDimensions(shape.size(), dimensions)))};
  // Apart, the two sums can work across the lanes.
  if (SumsComplexNumbers(starts, combine)) {
    const Tensor real = Reduce({inputs[0].low()}, {starts[0].low()}, dimensions, AddScalars)[0];
    const Tensor imaginary =
        Reduce({inputs[0].high()}, {starts[0].high()}, dimensions, AddScalars)[0];
    return {Tensor(ElementType::kC64, real, imaginary)};
  }
  if (!SumsNarrowFloats(starts, combine)) {
    return Stages(starts, combine).Reduce(inputs, starts, dimensions);
  }
  const auto widen = [](const Tensor& x) { return Relabel(x, ElementType::kF32); };
  const Tensors sum = Reduce(Each(inputs, widen), Each(starts, widen), dimensions, AddScalars);
  return {Relabel(sum[0], starts[0].element())};
}

Tensor Sum(const Tensor& input, const Dimensions& dimensions) {
  return Reduce({input}, {Full(input.builder(), {input.element(), {}}, 0)}, dimensions,
                AddScalars)[0];
}

Tensors Scan(const Tensors& inputs, const Tensors& starts, int dimension,
             const TensorFunction& combine) {
  return Stages(starts, combine).Scan(inputs, starts, dimension);
}

}  // namespace tpuvp::compiler
