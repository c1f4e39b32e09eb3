#include "firmware/compiler/frontends/transformer/operations.h"

#include <cmath>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/contraction.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/reduction.h"

namespace tpuvp::compiler::transformer {
namespace {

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
  if (activation == Activation::kRelu) return {Select(x > 0, FullLike(x, 1), 0), FullLike(x, 0)};
  const Tensor square = x * x;
  if (activation == Activation::kGelu) {
    const Tensor value = 0.5 + 0.5 * Apply("v.erf", x * M_SQRT1_2);
    return {value, Apply("v.exp", -0.5 * square) * (kRootOf2OverPi / 2)};
  }
  const Tensor inner = x * (kRootOf2OverPi + kCubic * square);
  return TanhGate(inner, kRootOf2OverPi / 2 + 1.5 * kCubic * square);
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

Tensor IsBelow(const Tensor& x, int64_t end) {
  return Lane("v.ltu", ElementType::kI1, {x, FullLike(x, end)});
}

Tensor Multiply(const Tensor& lhs, const Tensor& rhs, op::Dot dot, ElementType result) {
  dot.f32_passes = lhs.builder().limits().f32_passes;
  return DotGeneral(lhs, rhs, dot, result);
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
  const ElementType element = shard.element();
  const Tensor rhs = Convert(weights.value(), element);
  const auto pullback = [x, rhs, element](const Tensor& gradient) {
    return Tensors{Multiply(gradient, rhs, {{}, {}, {1}, {1}}, element),
                   Multiply(x.value(), gradient, {{}, {}, {0}, {0}}, ElementType::kF32)};
  };
  return shard.Trace(Multiply(x.value(), rhs, {{}, {}, {1}, {0}}, element), {x, weights}, pullback);
}

Traced RmsNorm(Shard& shard, const Traced& x, const Tensor& gains, double epsilon) {
  const Tensor wide = F32(x.value());
  const Tensor gain = InEachRow(F32(gains), wide);
  const Tensor normed = wide * AlongRows(InverseRms(wide, epsilon), wide) * gain;
  return shard.Trace(Convert(normed, shard.element()), {x},
                     [x, gain, epsilon](const Tensor& given) {
                       const Tensor input = Reloaded(x);
                       const Tensor gradient = F32(given) * gain;
                       const Tensor inverse = InverseRms(input, epsilon);
                       const Tensor radial = RowMean(gradient * input) * inverse * inverse;
                       const Tensor across = gradient - input * AlongRows(radial, input);
                       return Tensors{Convert(across * AlongRows(inverse, input), given.element())};
                     });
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

Traced SoftCap(Shard& shard, const Traced& x, double cap) {
  const Tensor wide = Apply("v.tanh", F32(x.value()) * (1 / cap)) * cap;
  const Tensor capped = Barrier(Convert(wide, shard.element()));
  return shard.Trace(capped, {x}, [capped, cap](const Tensor& given) {
    const Tensor tanh = F32(capped) * (1 / cap);
    return Tensors{Convert((1 - tanh * tanh) * F32(given), given.element())};
  });
}

Traced Fork(Shard& shard, const Traced& x) {
  return shard.Trace(x.value(), {x}, [&shard](const Tensor& gradient) {
    return Tensors{shard.OverChips("v.fadd", gradient)};
  });
}

Traced Join(Shard& shard, const Traced& x) {
  return shard.Trace(shard.OverChips("v.fadd", x.value()), {x},
                     [](const Tensor& gradient) { return Tensors{gradient}; });
}

}  // namespace tpuvp::compiler::transformer
