#include "firmware/compiler/frontends/tensor/wide_integers.h"

#include <utility>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"

namespace tpuvp::compiler::wide {
namespace {

constexpr ElementType kHalf = ElementType::kU32;
constexpr ElementType kUnsigned = ElementType::kU64;

// Any count over 63 acts as 64.
Tensor ShiftCount(const Tensor& count) {
  return Select(count.high() == 0, compiler::Minimum(count.low(), 64), 64);
}

Tensor Magnitude(const Tensor& x) { return Convert(Abs(x), kUnsigned); }

Tensor WithSign(const Tensor& negative, const Tensor& magnitude) {
  const Tensor x = Convert(magnitude, ElementType::kI64);
  return Select(negative, -x, x);
}

// Long division of unsigned numbers, a bit a step. Gives the quotient and the remainder.
std::pair<Tensor, Tensor> DivideMagnitudes(const Tensor& dividend, const Tensor& divisor) {
  Tensor bits = dividend;
  Tensor rest = FullLike(dividend, 0);
  for (int step = 0; step < 64; ++step) {
    rest = (rest << 1) | (bits >> 63);
    const Tensor fits = divisor <= rest;
    rest = Select(fits, rest - divisor, rest);
    bits = (bits << 1) | Convert(fits, kUnsigned);
  }
  return {bits, rest};
}

}  // namespace

Tensor Add(const Tensor& a, const Tensor& b) {
  const Tensor low = a.low() + b.low();
  return {a.element(), low, a.high() + b.high() + Convert(low < a.low(), kHalf)};
}

Tensor Subtract(const Tensor& a, const Tensor& b) {
  const Tensor low = a.low() - b.low();
  return {a.element(), low, a.high() - b.high() - Convert(a.low() < b.low(), kHalf)};
}

Tensor Multiply(const Tensor& a, const Tensor& b) {
  const Tensor low = a.low() * b.low();
  const Tensor carry = Lane("v.mulhu", kHalf, {a.low(), b.low()});
  return {a.element(), low, carry + a.low() * b.high() + a.high() * b.low()};
}

Tensor MultiplyHigh(const Tensor& a, const Tensor& b) {
  const auto widen = [](const Tensor& half) { return Convert(half, kUnsigned); };
  const Tensor lowest = widen(a.low()) * widen(b.low());
  const Tensor first = widen(a.high()) * widen(b.low()) + widen(lowest.high());
  const Tensor second = widen(a.low()) * widen(b.high()) + widen(first.low());
  const Tensor high = Convert(
      widen(a.high()) * widen(b.high()) + widen(first.high()) + widen(second.high()), a.element());
  return IsSigned(a.element()) ? high - Select(a < 0, b, 0) - Select(b < 0, a, 0) : high;
}

Tensor Divide(const Tensor& a, const Tensor& b) {
  const Tensor quotient = DivideMagnitudes(Magnitude(a), Magnitude(b)).first;
  return IsSigned(a.element()) ? WithSign(((a ^ b) < 0) & (b != 0), quotient) : quotient;
}

Tensor Remainder(const Tensor& a, const Tensor& b) {
  const Tensor rest = DivideMagnitudes(Magnitude(a), Magnitude(b)).second;
  return IsSigned(a.element()) ? WithSign(a < 0, rest) : rest;
}

Tensor And(const Tensor& a, const Tensor& b) {
  return {a.element(), a.low() & b.low(), a.high() & b.high()};
}
Tensor Or(const Tensor& a, const Tensor& b) {
  return {a.element(), a.low() | b.low(), a.high() | b.high()};
}
Tensor Xor(const Tensor& a, const Tensor& b) {
  return {a.element(), a.low() ^ b.low(), a.high() ^ b.high()};
}

// A lane shifted by a negative count is 0, so the terms that do not apply vanish.
Tensor ShiftLeft(const Tensor& a, const Tensor& b) {
  const Tensor n = ShiftCount(b);
  const Tensor crossing = Select(n < 32, a.low() >> (32 - n), a.low() << (n - 32));
  return {a.element(), a.low() << n, Select(n < 32, (a.high() << n) | crossing, crossing)};
}

Tensor ShiftRightLogical(const Tensor& a, const Tensor& b) {
  const Tensor n = ShiftCount(b);
  const Tensor low = Select(n < 32, (a.low() >> n) | (a.high() << (32 - n)), a.high() >> (n - 32));
  return {a.element(), low, Select(n < 32, a.high() >> n, 0)};
}

Tensor ShiftRightArithmetic(const Tensor& a, const Tensor& b) {
  const Tensor sign = compiler::ShiftRightArithmetic(a.high(), 31);
  const Tensor flip(a.element(), sign, sign);
  return ((a ^ flip) >> b) ^ flip;
}

Tensor Minimum(const Tensor& a, const Tensor& b) { return Select(a < b, a, b); }
Tensor Maximum(const Tensor& a, const Tensor& b) { return Select(a < b, b, a); }

Tensor Equal(const Tensor& a, const Tensor& b) {
  return (a.low() == b.low()) & (a.high() == b.high());
}
Tensor NotEqual(const Tensor& a, const Tensor& b) { return ~Equal(a, b); }

Tensor Less(const Tensor& a, const Tensor& b) {
  const Tensor by_high =
      Lane(IsSigned(a.element()) ? "v.lt" : "v.ltu", ElementType::kI1, {a.high(), b.high()});
  return Select(a.high() == b.high(), a.low() < b.low(), by_high);
}
Tensor LessOrEqual(const Tensor& a, const Tensor& b) { return ~Less(b, a); }

std::pair<Tensor, Tensor> LeadingBits(const Tensor& x) {
  const Tensor magnitude = Magnitude(x);
  const Tensor dropped = 32 - CountLeadingZeros(magnitude.high());
  const Tensor kept = (magnitude >> Convert(dropped, kUnsigned)).low();
  const Tensor sticky = Convert((magnitude.low() << (32 - dropped)) != 0, kHalf);
  return {kept | sticky, FromF32Bits((dropped + 127) << 23)};
}

Tensor FromF32(const Tensor& x, ElementType element) {
  const Tensor size = IsSigned(element) ? Abs(x) : x;
  const Tensor high = Convert(size * 0x1p-32, kHalf);
  const Tensor low = Convert(size - Convert(high, ElementType::kF32) * 0x1p32, kHalf);
  const Tensor magnitude = Select(size >= 0x1p64, -1, Tensor(kUnsigned, low, high));
  if (!IsSigned(element)) return magnitude;
  const Tensor largest = (FullLike(magnitude, -1) >> 1) + Convert(x < 0, kUnsigned);
  return WithSign(x < 0, Minimum(magnitude, largest));
}

}  // namespace tpuvp::compiler::wide
