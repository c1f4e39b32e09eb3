// Operations that treat each position alike. Most are those of StableHLO by another name.

#include <cmath>

#include "firmware/compiler/frontends/mosaic/rules/rule_table.h"
#include "firmware/compiler/frontends/stablehlo/literals.h"
#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "models/arch/numerics/number_formats.h"

namespace tpuvp::compiler::mosaic {
namespace {

using stablehlo::Attribute;
using Comparison = Tensor (*)(const Operand&, const Operand&);

Tensor Unsigned(const Tensor& x) {
  x.Require(!IsFloat(x.element()), "it takes only integers");
  return x.element() == ElementType::kI1
             ? x
             : Convert(x, IntegerType(WidthInBits(x.element()), /*with_sign=*/false));
}

Tensor ToResult(const Call& call, const Tensor& x) {
  return Convert(Rounded(x), call.result().element);
}

VectorRule Elementwise(std::string_view name, stablehlo::Count operands,
                       std::function<Tensor(const Call&)> build) {
  return {name, RuleKind::kElementwise, operands, std::move(build)};
}

VectorRule Renamed(std::string_view name, size_t operands, const std::string& original) {
  return Elementwise(name, operands, [=](const Call& call) {
    return call.Forward("stablehlo." + original, call.operands())[0];
  });
}

VectorRule WithoutSign(std::string_view name, const std::string& original) {
  return Elementwise(name, 2, [=](const Call& call) {
    return ToResult(
        call, call.Forward("stablehlo." + original, {Unsigned(call[0]), Unsigned(call[1])})[0]);
  });
}

Tensor ConstantRule(const Call& call) {
  Attribute value = call.Get("value");
  if (!value.is_tensor()) {
    value = {Attribute::Kind::kDense,
             {},
             value.items.empty() ? value.text : value.items[0].text,
             {},
             {call.result()}};
    call.Require(!value.text.empty(), "its value must be a number");
  }
  const Tensor constant =
      Constant(call.builder(), *value.dense_type.tensor, DenseBytes(value, call.builder()));
  call.Require(SplatBits(constant.value()).has_value(), "a constant's elements must all be equal");
  return constant;
}

// By arith::CmpIPredicate. The last four come again for unsigned numbers.
Tensor CompareIntegers(const Call& call) {
  constexpr Comparison kPredicates[] =
      {operator==, operator!=, operator<, operator<=, operator>, operator>= };
  const int64_t predicate = call.Integer("predicate");
  call.Require(predicate >= 0 && predicate < 10, "there is no such predicate");
  if (predicate < 6) return kPredicates[predicate](call[0], call[1]);
  return kPredicates[predicate - 4](Unsigned(call[0]), Unsigned(call[1]));
}

// By arith::CmpFPredicate, from 1. JAX writes its != as the ordered one, yet means it to hold for
// NaN.
Tensor CompareFloats(const Call& call) {
  constexpr Comparison kPredicates[] =
      {operator==, operator>, operator>=, operator<, operator<=, operator!= };
  constexpr int64_t kUnorderedNotEqual = 13;
  const int64_t predicate = call.Integer("predicate");
  if (predicate == kUnorderedNotEqual) return call[0] != call[1];
  call.Require(predicate >= 1 && predicate <= 6, "this predicate is not supported");
  return kPredicates[predicate - 1](call[0], call[1]);
}

Tensor ExtendSign(const Call& call) {
  const Tensor wider = ToResult(call, call[0]);
  return call[0].element() == ElementType::kI1 ? -wider : wider;
}

Tensor Truncate(const Call& call) {
  return ToResult(call, call.result().element == ElementType::kI1 ? call[0] & 1 : call[0]);
}

Tensor FloatToUnsigned(const Call& call) {
  return ToResult(
      call, Convert(call[0], IntegerType(WidthInBits(call.result().element), /*with_sign=*/false)));
}

Tensor PowerOfTwo(const Call& call) {
  const Tensor power =
      call.Forward("stablehlo.exponential", {Relabel(call[0], ElementType::kF32) * M_LN2})[0];
  return RoundedIfTiny(Relabel(power, call[0].element()));
}

// The exact answer is a valid approximation.
Tensor Reciprocal(const Call& call) {
  for (const char* hint : {"approx", "full_range"}) call.Find(hint);
  return 1 / call[0];
}

// Adds random bits below the last place that the result has, and then drops them.
Tensor RoundStochastically(const Call& call) {
  const ElementType element = call.result().element;
  call.Require(call[0].element() == ElementType::kF32 && call[1].element() == ElementType::kI32 &&
                   (element == ElementType::kBf16 || IsFp8(element)),
               "it takes f32 and i32, and gives bf16 or fp8");
  const auto rounded = [&](const Tensor& x, int dropped_bits) {
    const uint32_t dropped = (1U << dropped_bits) - 1;
    return FromF32Bits((F32Bits(x) + (Unsigned(call[1]) & dropped)) & ~dropped);
  };
  const Tensor& x = call[0];
  if (element == ElementType::kBf16) return Convert(Select(x != x, x, rounded(x, 16)), element);
  // Subnormals are spaced as the least normal numbers are, so they round among those.
  const SmallFloat format = SmallFloatOf(element);
  const double least_normal = std::ldexp(1, 1 - format.bias());
  const Tensor lift = Select(Abs(x) < least_normal, Sign(x) * least_normal, 0);
  return Convert(Select(x != x, x, rounded(x + lift, format.dropped_bits()) - lift), element);
}

ElementType NarrowTypeOf(const Call& call, std::string_view attribute, ElementType unpacked) {
  const std::optional<ElementType> packed = ElementTypeNamed(LastWord(call.Get(attribute)));
  call.Require(packed && WidthInBits(*packed) >= 4 &&
                   WidthInBits(*packed) < WidthInBits(unpacked) &&
                   IsFloat(*packed) == IsFloat(unpacked),
               "its packed type must be a narrower one of the same kind");
  return *packed;
}

// The first operand goes in the lowest bits.
Tensor PackElements(const Call& call) {
  const ElementType packed = NarrowTypeOf(call, "target_type", call[0].element());
  const ElementType word = IntegerType(WidthInBits(call[0].element()), /*with_sign=*/false);
  const int width = WidthInBits(packed);
  call.Require(static_cast<int>(call.operands().size()) * width == WidthInBits(word),
               "its operands must fill an element");
  Tensor bits;
  for (size_t i = 0; i < call.operands().size(); ++i) {
    const Tensor part =
        Convert(Bitcast(Convert(call[i], packed), IntegerType(width, /*with_sign=*/false)), word);
    bits = i == 0 ? part : bits | (part << (static_cast<double>(i) * width));
  }
  return ToResult(call, bits);
}

Tensor UnpackElement(const Call& call) {
  const ElementType packed = NarrowTypeOf(call, "source_type", call.result().element);
  const int width = WidthInBits(packed);
  const int64_t index = call.Integer("index");
  call.Require(index >= 0 && index * width < WidthInBits(call[0].element()),
               "its index is out of range");
  const Tensor part =
      Convert(Unsigned(call[0]) >> (index * width), IntegerType(width, /*with_sign=*/false));
  return ToResult(call, Bitcast(part, packed));
}

}  // namespace

std::vector<VectorRule> ArithmeticRules() {
  using C = const Call&;
  return {
      Elementwise("arith.constant", 0, ConstantRule),
      Renamed("arith.addi", 2, "add"),
      Renamed("arith.addf", 2, "add"),
      Renamed("arith.subi", 2, "subtract"),
      Renamed("arith.subf", 2, "subtract"),
      Renamed("arith.muli", 2, "multiply"),
      Renamed("arith.mulf", 2, "multiply"),
      Renamed("arith.divsi", 2, "divide"),
      Renamed("arith.divf", 2, "divide"),
      Renamed("arith.remsi", 2, "remainder"),
      Renamed("arith.remf", 2, "remainder"),
      Renamed("arith.maxsi", 2, "maximum"),
      Renamed("arith.maximumf", 2, "maximum"),
      Renamed("arith.minsi", 2, "minimum"),
      Renamed("arith.minimumf", 2, "minimum"),
      Renamed("arith.andi", 2, "and"),
      Renamed("arith.ori", 2, "or"),
      Renamed("arith.xori", 2, "xor"),
      Renamed("arith.shli", 2, "shift_left"),
      Renamed("arith.shrui", 2, "shift_right_logical"),
      Renamed("arith.shrsi", 2, "shift_right_arithmetic"),
      Renamed("arith.negf", 1, "negate"),
      Renamed("arith.select", 3, "select"),
      WithoutSign("arith.divui", "divide"),
      WithoutSign("arith.remui", "remainder"),
      WithoutSign("arith.maxui", "maximum"),
      WithoutSign("arith.minui", "minimum"),
      Elementwise("arith.cmpi", 2, CompareIntegers),
      Elementwise("arith.cmpf", 2, CompareFloats),
      Renamed("arith.index_cast", 1, "convert"),
      Renamed("arith.extf", 1, "convert"),
      Renamed("arith.truncf", 1, "convert"),
      Renamed("arith.sitofp", 1, "convert"),
      Renamed("arith.fptosi", 1, "convert"),
      Renamed("arith.bitcast", 1, "bitcast_convert"),
      Elementwise("arith.extsi", 1, ExtendSign),
      Elementwise("arith.trunci", 1, Truncate),
      Elementwise("arith.fptoui", 1, FloatToUnsigned),
      Elementwise("arith.extui", 1, [](C call) { return ToResult(call, Unsigned(call[0])); }),
      Elementwise("arith.uitofp", 1, [](C call) { return ToResult(call, Unsigned(call[0])); }),
      Renamed("math.absf", 1, "abs"),
      Renamed("math.absi", 1, "abs"),
      Renamed("math.atan2", 2, "atan2"),
      Renamed("math.ceil", 1, "ceil"),
      Renamed("math.cos", 1, "cosine"),
      Renamed("math.ctlz", 1, "count_leading_zeros"),
      Renamed("math.ctpop", 1, "popcnt"),
      Renamed("math.erf", 1, "erf"),
      Renamed("math.exp", 1, "exponential"),
      Renamed("math.floor", 1, "floor"),
      Renamed("math.log", 1, "log"),
      Renamed("math.log1p", 1, "log_plus_one"),
      Renamed("math.powf", 2, "power"),
      Renamed("math.round", 1, "round_nearest_afz"),
      Renamed("math.roundeven", 1, "round_nearest_even"),
      Renamed("math.rsqrt", 1, "rsqrt"),
      Renamed("math.sin", 1, "sine"),
      Renamed("math.sqrt", 1, "sqrt"),
      Renamed("math.tan", 1, "tan"),
      Renamed("math.tanh", 1, "tanh"),
      Elementwise("math.exp2", 1, PowerOfTwo),
      Elementwise("tpu.reciprocal", 1, Reciprocal),
      Elementwise("tpu.stochastic_convert", 2, RoundStochastically),
      Elementwise("tpu.pack_elementwise", stablehlo::AtLeast(2), PackElements),
      Elementwise("tpu.unpack_elementwise", 1, UnpackElement),
      Elementwise("tpu.weird", 1,
                  [](C call) { return ~call.Forward("stablehlo.is_finite", call.operands())[0]; }),
      Elementwise("tpu.assume_multiple", 1,
                  [](C call) {
                    call.Find("multiple");
                    return call[0];
                  }),
  };
}

}  // namespace tpuvp::compiler::mosaic
