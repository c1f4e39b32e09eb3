#include "firmware/compiler/frontends/tensor/conversion.h"

#include <cmath>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/layout.h"
#include "firmware/compiler/frontends/tensor/wide_integers.h"
#include "models/arch/numerics/bits.h"
#include "models/arch/numerics/number_formats.h"

namespace tpuvp::compiler {
namespace {

using E = ElementType;

double Highest(E integer) { return std::ldexp(1, WidthInBits(integer) - IsSigned(integer)) - 1; }
double Lowest(E integer) { return IsSigned(integer) ? -Highest(integer) - 1 : 0; }

Tensor RoundTo(const Tensor& x, E element) {
  if (element == E::kF32) return Relabel(x, element);
  return Lane("v.round." + std::string(NameOf(element)), element, {x});
}

// A 32-bit integer that an f32 holds exactly, and that rounds to the same bf16. One bit stands for
// the whole low byte of a large number.
Tensor WithStickyByte(const Tensor& x) {
  constexpr int kLarge = 1 << 24;
  const Node* node = x.value().node;
  while (node->As<op::View>() || node->As<op::Reshape>()) node = node->operands[0].node;
  const auto* iota = node->As<op::Iota>();
  if (iota != nullptr && node->types[0].shape[iota->dimension] <= kLarge) return x;
  const Tensor is_small =
      IsSigned(x.element()) ? Convert(x + kLarge, E::kU32) < 2 * kLarge : x < kLarge;
  return Select(is_small, x, (x | ((x & 0xff) + 0xff)) & ~0xff);
}

Tensor ToFloat(const Tensor& x, E element) {
  if (IsTinyFloat(x.element()) && element == E::kBf16) return Relabel(x, element);
  if (IsFloat(x.element())) return RoundTo(x, element);
  if (x.wide()) {
    const auto [leading, scale] = wide::LeadingBits(x);
    const Tensor size =
        Convert(element == E::kF32 ? leading : WithStickyByte(leading), E::kF32) * scale;
    return RoundTo(IsSigned(x.element()) ? Select(x < 0, -size, size) : size, element);
  }
  const char* mnemonic = IsSigned(x.element()) ? "v.cvt.f32.i32" : "v.cvt.f32.u32";
  // Every wider float holds every byte exactly.
  if (BytesOf(x.element()) == 1 && !IsTinyFloat(element)) return Lane(mnemonic, element, {x});
  // In the other types, whatever an f32 must round is out of range.
  const bool may_round_twice = element == E::kBf16 && BytesOf(x.element()) == 4;
  return RoundTo(Lane(mnemonic, E::kF32, {may_round_twice ? WithStickyByte(x) : x}), element);
}

Tensor FloatToInteger(const Tensor& x, E element) {
  if (IsWide(element)) return wide::FromF32(Relabel(x, E::kF32), element);
  if (element == E::kU32) return Lane("v.cvt.u32.f32", element, {x});
  const Tensor whole = Lane("v.cvt.i32.f32", E::kI32, {x});
  if (element == E::kI32) return whole;
  return Lane("v.move", element, {Clamp(Lowest(element), whole, Highest(element))});
}

Tensor IntegerToInteger(const Tensor& x, E element) {
  if (!IsWide(element)) return Wrap(x.low(), element);
  if (x.wide()) return {element, x.low(), x.high()};
  const Tensor low = Wrap(x, E::kU32);
  return {element, low, IsSigned(x.element()) ? ShiftRightArithmetic(low, 31) : FullLike(low, 0)};
}

double LeastSubnormal(const SmallFloat& format) {
  return std::ldexp(1, 1 - format.bias() - format.fraction_bits);
}

Tensor SmallFloatBits(const Tensor& x) {
  const SmallFloat format = SmallFloatOf(x.element());
  const Tensor size = Abs(Relabel(x, E::kF32));
  const Tensor shifted = F32Bits(size) >> format.dropped_bits();
  const Tensor normal = shifted - ((127 - format.bias()) << format.fraction_bits);
  const Tensor subnormal = Convert(size * (1 / LeastSubnormal(format)), E::kU32);
  const Tensor finite = Select(size < std::ldexp(1, 1 - format.bias()), subnormal, normal);
  const Tensor magnitude =
      Select(size < INFINITY, finite, (shifted & format.fraction_mask()) | format.overflow_bits);
  return magnitude | ((F32Bits(x) >> (32 - WidthInBits(x.element()))) & format.sign_bit());
}

Tensor FromSmallFloatBits(const Tensor& bits, E element) {
  const SmallFloat format = SmallFloatOf(element);
  const int width = WidthInBits(element);
  const int sign = format.sign_bit();
  const Tensor magnitude = bits & (sign - 1);
  const Tensor subnormal = F32Bits(Convert(magnitude, E::kF32) * LeastSubnormal(format));
  const Tensor shifted = magnitude << format.dropped_bits();
  const Tensor large = Select(magnitude < format.overflow_bits,
                              shifted + ((127 - format.bias()) << 23), shifted | kInfinityBits);
  const Tensor size = Select(magnitude < (1 << format.fraction_bits), subnormal, large);
  return Relabel(size | ((bits & sign) << (32 - width)), element);
}

// As an unsigned integer of the same width.
Tensor StoredBits(const Tensor& x) {
  const E bits = IntegerType(WidthInBits(x.element()), /*with_sign=*/false);
  if (!IsFloat(x.element())) return Convert(x, bits);
  if (x.element() == E::kF32) return F32Bits(x);
  if (x.element() == E::kBf16) return Lane("v.move", bits, {F32Bits(Rounded(x)) >> 16});
  if (x.element() == E::kF8E8M0) return Lane("v.move", bits, {(F32Bits(Rounded(x)) >> 23) & 0xff});
  return Lane("v.move", bits, {SmallFloatBits(Rounded(x))});
}

Tensor FromStoredBits(const Tensor& bits, E element) {
  if (!IsFloat(element)) return Convert(bits, element);
  if (element == E::kF32) return FromF32Bits(bits);
  if (element == E::kBf16) return Relabel(Convert(bits, E::kU32) << 16, element);
  if (element == E::kF8E8M0) {
    const Tensor exponent = Convert(bits, E::kU32);
    // The least one, 2^-127, is a subnormal f32.
    return Relabel(Select(exponent == 0xff, kCanonicalNanBits, Maximum(exponent << 23, 1 << 22)),
                   element);
  }
  return FromSmallFloatBits(Convert(bits, E::kU32), element);
}

Tensor SplitBits(const Tensor& bits, int piece_width) {
  const Shape shape = Concatenated(bits.shape(), {WidthInBits(bits.element()) / piece_width});
  const Tensor place = Iota(bits.builder(), shape, bits.rank()) * piece_width;
  const Tensor whole = Broadcast(bits, shape, Range(0, bits.rank()));
  return Convert(whole >> Convert(place, bits.element()),
                 IntegerType(piece_width, /*with_sign=*/false));
}

Tensor JoinBits(const Tensor& pieces, int width) {
  const int piece_width = WidthInBits(pieces.element());
  pieces.Require(pieces.rank() > 0 && pieces.shape().back() == width / piece_width,
                 "the last dimension must hold the bits of one element of the result");
  const auto placed = [&](int i) {
    return Convert(Pick(pieces, pieces.rank() - 1, {i}), IntegerType(width, /*with_sign=*/false))
           << (piece_width * i);
  };
  Tensor bits = placed(0);
  for (int i = 1; i < width / piece_width; ++i) bits = bits | placed(i);
  return bits;
}

}  // namespace

ElementType IntegerType(int bits, bool with_sign) {
  if (bits == 4) return with_sign ? E::kI4 : E::kU4;
  if (bits <= 8) return with_sign ? E::kI8 : E::kU8;
  if (bits == 16) return with_sign ? E::kI16 : E::kU16;
  if (bits == 32) return with_sign ? E::kI32 : E::kU32;
  return with_sign ? E::kI64 : E::kU64;
}

Tensor Wrap(const Tensor& x, ElementType element) {
  const bool fits =
      Lowest(element) <= Lowest(x.element()) && Highest(x.element()) <= Highest(element);
  if (fits || BytesOf(element) == 4) return Lane("v.move", element, {x});
  const auto number = [&](double value) { return Full(x.builder(), {E::kI32, x.shape()}, value); };
  if (!IsSigned(element)) return Lane("v.and", element, {x, number(Highest(element))});
  const Tensor spare = number(32 - WidthInBits(element));
  return Lane("v.sra", element, {Lane("v.sll", E::kI32, {x, spare}), spare});
}

Tensor Convert(const Tensor& x, ElementType element) {
  if (x.element() == element) return x;
  if (element == E::kI1) return x != 0;
  if (IsComplex(x.element())) return Convert(x.low(), element);
  if (IsComplex(element)) {
    const Tensor real = Convert(x, E::kF32);
    return {element, real, FullLike(real, 0)};
  }
  if (IsFloat(element)) return ToFloat(x, element);
  return IsFloat(x.element()) ? FloatToInteger(Rounded(x), element) : IntegerToInteger(x, element);
}

Tensor Bitcast(const Tensor& x, ElementType element) {
  if (x.element() == element) return x;
  x.Require(x.element() != E::kI1 && element != E::kI1, "i1 has no bytes to reinterpret");
  x.Require(!IsComplex(x.element()) && !IsComplex(element), "it does not take complex numbers");
  Tensor bits = StoredBits(x);
  const int width = WidthInBits(element);
  if (width < WidthInBits(x.element())) bits = SplitBits(bits, width);
  if (width > WidthInBits(x.element())) bits = JoinBits(bits, width);
  return FromStoredBits(bits, element);
}

Tensor Rounded(const Tensor& x) {
  if (!IsFloat(x.element()) || x.element() == E::kF32) return x;
  const Node* node = x.value().node;
  while (node->As<op::View>() || node->As<op::Reshape>()) node = node->operands[0].node;
  const auto* lane = node->As<op::Lane>();
  // What the other nodes give comes from memory.
  const bool may_have_excess =
      lane != nullptr
          ? !IsTinyFloat(x.element()) && lane->instruction->mnemonic.rfind("v.round.", 0) != 0
          : node->As<op::Dot>() || node->As<op::Reduce>() || node->As<op::Splat>();
  return may_have_excess ? RoundTo(x, x.element()) : x;
}

Tensor RoundedIfTiny(const Tensor& x) {
  return IsTinyFloat(x.element()) ? RoundTo(x, x.element()) : x;
}

Tensor Relabel(const Tensor& x, ElementType element) { return Lane("v.move", element, {x}); }
Tensor F32Bits(const Tensor& x) { return Lane("v.move", E::kU32, {x}); }
Tensor FromF32Bits(const Tensor& bits) { return Lane("v.move", E::kF32, {bits}); }

Tensor TotalOrderKey(const Tensor& x) {
  if (!IsFloat(x.element())) return x;
  const Tensor bits = Convert(F32Bits(Rounded(x)), E::kI32);
  return bits ^ (ShiftRightArithmetic(bits, 31) >> 1);
}

// It works on the bits of the operand's own type, whose subnormals and limits are not an f32's.
Tensor ReducePrecision(const Tensor& x, int exponent_bits, int mantissa_bits) {
  x.Require(IsFloat(x.element()) && exponent_bits > 0 && mantissa_bits >= 0,
            "it needs a float and a format with an exponent");
  x.Require(x.element() != E::kF8E8M0, "f8E8M0FNU has neither a zero nor a mantissa to reduce to");
  const bool is_small = x.element() != E::kF32 && x.element() != E::kBf16;
  const int own_exponent = is_small ? SmallFloatOf(x.element()).exponent_bits : 8;
  const int own_mantissa = WidthInBits(x.element()) - 1 - own_exponent;
  const Tensor exact = Rounded(x);
  if (exponent_bits >= own_exponent && mantissa_bits >= own_mantissa) return exact;

  Tensor bits = Convert(StoredBits(exact), E::kU32);
  if (mantissa_bits < own_mantissa) {
    const int dropped = own_mantissa - mantissa_bits;
    bits = (bits + ((1 << (dropped - 1)) - 1) + ((bits >> dropped) & 1)) & -(1 << dropped);
  }
  if (exponent_bits < own_exponent) {
    const int own_bias = (1 << (own_exponent - 1)) - 1;
    const int bias = (1 << (exponent_bits - 1)) - 1;
    const int all_ones = (1 << own_exponent) - 1;
    const Tensor exponent = (bits >> own_mantissa) & all_ones;
    const Tensor sign = bits & (1U << (own_exponent + own_mantissa));
    bits = Select(exponent > own_bias + bias, sign | (all_ones << own_mantissa),
                  Select(exponent <= own_bias - bias, sign, bits));
  }
  // Without a mantissa there is no NaN.
  const Tensor nan = mantissa_bits > 0 ? exact : Rounded(FullLike(x, INFINITY));
  return Select(exact != exact, nan, FromStoredBits(bits, x.element()));
}

}  // namespace tpuvp::compiler
