#include "firmware/compiler/frontends/transformer/network/operations.h"

#include <cmath>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/contraction.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/layout.h"
#include "firmware/compiler/frontends/tensor/reduction.h"

namespace tpuvp::compiler::transformer {
namespace {

// Of gpt-oss's activation.
constexpr double kClampLimit = 7;
constexpr double kNoClamp = -3e38;
constexpr double kClampedSteepness = 1.702;

// A pullback starts from this, and so repeats the forward arithmetic in its own kernel. Sharing it
// would store every intermediate as f32.
Tensor Reloaded(const Traced& x) { return F32(Barrier(x.value())); }

Tensor RowMean(const Tensor& x) { return RowSum(x) * (1.0 / x.shape().back()); }

Tensor InverseRms(const Tensor& x, double epsilon) {
  return Apply("v.rsqrt", RowMean(x * x) + epsilon);
}

// Each activation is x times a gate between 0 and 1.
struct Gate {
  Tensor value;
  Tensor slope;
};

Gate TanhGate(const Tensor& inner, const Tensor& half_slope) {
  const Tensor tanh = Apply("v.tanh", inner);
  return {0.5 + 0.5 * tanh, (1 - tanh * tanh) * half_slope};
}

Gate GateOf(const Tensor& x, Activation activation) {
  constexpr double kRootOf2OverPi = M_2_SQRTPI * M_SQRT1_2;
  constexpr double kCubic = 0.044715 * kRootOf2OverPi;
  if (activation == Activation::kSilu) return TanhGate(0.5 * x, FullLike(x, 0.25));
  if (activation == Activation::kClampedSilu) {
    return TanhGate(kClampedSteepness / 2 * x, FullLike(x, kClampedSteepness / 4));
  }
  if (activation == Activation::kRelu) return {Select(x > 0, FullLike(x, 1), 0), FullLike(x, 0)};
  const Tensor square = x * x;
  if (activation == Activation::kGelu) {
    const Tensor value = 0.5 + 0.5 * Apply("v.erf", x * M_SQRT1_2);
    return {value, Apply("v.exp", -0.5 * square) * (kRootOf2OverPi / 2)};
  }
  const Tensor inner = x * (kRootOf2OverPi + kCubic * square);
  return TanhGate(inner, kRootOf2OverPi / 2 + 1.5 * kCubic * square);
}

Traced Activate(Shard& shard, const Traced& x, Activation activation) {
  const Tensor wide = F32(x.value());
  const Tensor active = wide * GateOf(wide, activation).value;
  return shard.Trace(Convert(active, shard.element()), {x}, [x, activation](const Tensor& given) {
    const Tensor input = Reloaded(x);
    const Gate gate = GateOf(input, activation);
    return Tensors{Convert((gate.value + input * gate.slope) * F32(given), given.element())};
  });
}

// From `lowest` to kClampLimit, and then moved by `shift`.
Traced Clamped(Shard& shard, const Traced& x, double lowest, double shift) {
  return shard.Trace(Clamp(lowest, x.value(), kClampLimit) + shift, {x},
                     [x, lowest](const Tensor& given) {
                       const Tensor input = Reloaded(x);
                       return Tensors{Select((input >= lowest) & (input <= kClampLimit), given, 0)};
                     });
}

Tensor SumOfRows(const Tensor& x) { return Sum(x, Range(0, x.rank() - 1)); }

// `inputs` is the dimension of the weights that is summed over.
Traced ProductAs(Shard& shard, const Traced& x, const Traced& weights, int inputs,
                 ElementType result) {
  const ElementType element = shard.element();
  const Tensor rhs = Convert(weights.value(), element);
  const auto pullback = [x, rhs, inputs, element](const Tensor& given) {
    Tensors factors(2, Convert(given, element));
    factors[inputs] = x.value();
    return Tensors{Multiply(factors[1 - inputs], rhs, {{}, {}, {1}, {1 - inputs}}, element),
                   Multiply(factors[0], factors[1], {{}, {}, {0}, {0}}, ElementType::kF32)};
  };
  return shard.Trace(Multiply(x.value(), rhs, {{}, {}, {1}, {inputs}}, result), {x, weights},
                     pullback);
}

}  // namespace

Tensor F32(const Tensor& x) { return Convert(x, ElementType::kF32); }

Tensor Apply(const char* mnemonic, const Tensor& x) { return Lane(mnemonic, x.element(), {x}); }

Tensor RowSum(const Tensor& x) { return Sum(x, {x.rank() - 1}); }

Tensor RowReduce(const char* mnemonic, const Tensor& x, double start) {
  return Reduce({x}, {Full(x.builder(), {x.element(), {}}, start)}, {x.rank() - 1},
                [&](const Tensors& pair) { return Tensors{Lane(mnemonic, x.element(), pair)}; })[0];
}

Tensor AlongRows(const Tensor& numbers, const Tensor& like) {
  return Broadcast(numbers, like.shape(), Range(0, like.rank() - 1));
}

Tensor InEachRow(const Tensor& row, const Tensor& like) {
  return Broadcast(row, like.shape(), {like.rank() - 1});
}

Tensor Quotient(const Tensor& x, int64_t divisor) {
  return divisor == 1 ? x : Lane("v.divu", ElementType::kI32, {x, FullLike(x, divisor)});
}

Tensor Remainder(const Tensor& x, int64_t divisor) {
  if (divisor == 1) return FullLike(x, 0);
  return Lane("v.remu", ElementType::kI32, {x, FullLike(x, divisor)});
}

Tensor IsBelow(const Tensor& x, int64_t end) {
  return Lane("v.ltu", ElementType::kI1, {x, FullLike(x, end)});
}

Tensor Multiply(const Tensor& lhs, const Tensor& rhs, op::Dot dot, ElementType result) {
  dot.f32_passes = lhs.builder().limits().f32_passes;
  return DotGeneral(lhs, rhs, dot, result);
}

Tensor Sigmoid(const Tensor& x) { return 1 / (1 + Apply("v.exp", -x)); }

Position At(const Tensor& index) { return {0, {}, index.value()}; }

Tensor WriteAt(const Tensor& stack, const Position& position, const Tensor& entry) {
  return Update(stack, entry, Concatenated(Positions{position}, SamePositions(entry.rank())));
}

Tensor AddAt(const Tensor& sum, const std::optional<Position>& position, const Tensor& entry) {
  if (!position) return entry + sum;
  return WriteAt(sum, *position, entry + Pick(sum, 0, *position));
}

Tensors RepeatIndependently(int64_t count, const Tensors& starts, const LoopBody& body) {
  if (count == 1) return Repeat(count, starts, body);
  GraphBuilder& builder = starts[0].builder();
  const Tensors first = Concatenated({Full(builder, {ElementType::kI32, {}}, 0)}, starts);
  const auto goes_on = [&](const Tensors& carries) { return Tensors{carries[0] < count}; };
  const auto turn = [&](const Tensors& carries) {
    return Concatenated({carries[0] + 1}, body(carries[0], {carries.begin() + 1, carries.end()}));
  };
  const Tensors ends =
      FromParts(first, builder.While(PartsOf(first), OnParts(first, goes_on), OnParts(first, turn),
                                     {op::While::Turns::kIndependent}));
  return {ends.begin() + 1, ends.end()};
}

Tensor Table(GraphBuilder& builder, const Shape& shape, const std::vector<int32_t>& entries) {
  return Constant(
      builder, {ElementType::kI32, shape},
      {reinterpret_cast<const char*>(entries.data()), entries.size() * sizeof(int32_t)});
}

Traced Plus(Shard& shard, const Traced& a, const Traced& b) {
  return shard.Trace(a.value() + b.value(), {a, b}, [](const Tensor& gradient) {
    return Tensors{gradient, gradient};
  });
}

Traced Times(Shard& shard, const Traced& a, const Traced& b) {
  return shard.Trace(a.value() * b.value(), {a, b}, [a, b](const Tensor& gradient) {
    return Tensors{gradient * b.value(), gradient * a.value()};
  });
}

Traced PlusRow(Shard& shard, const Traced& x, const Traced& row, double share) {
  const auto shared = [share](const Tensor& whole) { return share == 1 ? whole : whole * share; };
  const Tensor added = Convert(shared(row.value()), x.value().element());
  return shard.Trace(x.value() + InEachRow(added, x.value()), {x, row},
                     [shared](const Tensor& given) {
                       return Tensors{given, shared(SumOfRows(F32(given)))};
                     });
}

Traced ScaleRows(Shard& shard, const Traced& x, const Traced& scales) {
  const auto scaled = [scales](const Tensor& rows) {
    return Convert(F32(rows) * AlongRows(scales.value(), rows), rows.element());
  };
  return shard.Trace(scaled(x.value()), {x, scales}, [x, scaled](const Tensor& given) {
    return Tensors{scaled(given), RowSum(F32(given) * Reloaded(x))};
  });
}

Traced Sigmoid(Shard& shard, const Traced& x) {
  const Tensor y = Barrier(Sigmoid(x.value()));
  return shard.Trace(y, {x}, [y](const Tensor& given) { return Tensors{given * y * (1 - y)}; });
}

Traced SideBySide(Shard& shard, const Traced& left, const Traced& right) {
  const int last = left.value().rank() - 1;
  const int64_t border = left.value().size(last);
  return shard.Trace(Concatenate({left.value(), right.value()}, last), {left, right},
                     [=](const Tensor& given) {
                       return Tensors{SliceAlong(given, last, 0, border),
                                      SliceAlong(given, last, border, given.size(last) - border)};
                     });
}

Traced Reshaped(Shard& shard, const Traced& x, const Shape& shape) {
  return shard.Trace(Reshape(x.value(), shape), {x}, [x](const Tensor& gradient) {
    return Tensors{Reshape(gradient, x.value().shape())};
  });
}

Traced Stored(Shard& shard, const Traced& x) {
  return shard.Trace(Barrier(x.value()), {x},
                     [](const Tensor& gradient) { return Tensors{Barrier(gradient)}; });
}

Traced Product(Shard& shard, const Traced& x, const Traced& weights) {
  return ProductAs(shard, x, weights, 0, shard.element());
}

Traced ProductWithRows(Shard& shard, const Traced& x, const Traced& weights) {
  return ProductAs(shard, x, weights, 1, shard.element());
}

Traced WideProduct(Shard& shard, const Traced& x, const Traced& weights) {
  return ProductAs(shard, x, weights, 0, ElementType::kF32);
}

Traced RmsNorm(Shard& shard, const Traced& x, const Traced& gains, double epsilon) {
  const Tensor wide = F32(x.value());
  const Tensor gain = InEachRow(F32(gains.value()), wide);
  const Tensor normed = wide * AlongRows(InverseRms(wide, epsilon), wide) * gain;
  return shard.Trace(
      Convert(normed, shard.element()), {x, gains}, [x, gain, epsilon](const Tensor& given) {
        const Tensor input = Reloaded(x);
        const Tensor gradient = F32(given) * gain;
        const Tensor inverse = InverseRms(input, epsilon);
        const Tensor radial = RowMean(gradient * input) * inverse * inverse;
        const Tensor across = gradient - input * AlongRows(radial, input);
        const Tensor of_x = Convert(across * AlongRows(inverse, input), given.element());
        return Tensors{of_x, SumOfRows(F32(given) * input * AlongRows(inverse, input))};
      });
}

Traced Mlp(Shard& shard, const Traced& x,
           const std::function<Traced(const std::string&, const Traced&)>& project) {
  const Description& model = shard.model();
  const bool clamps = model.activation == Activation::kClampedSilu;
  const Traced gate = project(model.gated_mlp ? "gate" : "up", x);
  shard.Enter("activation", "elementwise");
  Traced hidden =
      Activate(shard, clamps ? Clamped(shard, gate, kNoClamp, 0) : gate, model.activation);
  if (model.gated_mlp) {
    const Traced up = project("up", x);
    shard.Enter("activation", "elementwise");
    hidden = Times(shard, clamps ? Clamped(shard, up, -kClampLimit, 1) : up, Stored(shard, hidden));
  }
  return project("down", hidden);
}

Traced SoftCap(Shard& shard, const Traced& x, double cap) {
  const Tensor wide = Apply("v.tanh", F32(x.value()) * (1 / cap)) * cap;
  const Tensor capped = Barrier(Convert(wide, shard.element()));
  return shard.Trace(capped, {x}, [capped, cap](const Tensor& given) {
    const Tensor tanh = F32(capped) * (1 / cap);
    return Tensors{Convert((1 - tanh * tanh) * F32(given), given.element())};
  });
}

Traced Fork(Shard& shard, const Traced& x, Axis chips) {
  return shard.Trace(x.value(), {x}, [&shard, chips](const Tensor& gradient) {
    return Tensors{shard.AllReduce("v.fadd", gradient, chips)};
  });
}

Traced Join(Shard& shard, const Traced& x, Axis chips) {
  return shard.Trace(shard.AllReduce("v.fadd", x.value(), chips), {x},
                     [](const Tensor& gradient) { return Tensors{gradient}; });
}

}  // namespace tpuvp::compiler::transformer
