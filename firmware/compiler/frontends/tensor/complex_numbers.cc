#include "firmware/compiler/frontends/tensor/complex_numbers.h"

#include <cmath>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/functions.h"
#include "models/arch/numerics/bits.h"

namespace tpuvp::compiler {

Tensor Complex(const Tensor& real, const Tensor& imaginary) {
  const TensorType part{ElementType::kF32, real.shape()};
  RequireTypes(real.builder(), "the parts are", {real.type(), imaginary.type()}, {part, part});
  return {ElementType::kC64, real, imaginary};
}

Tensor RealPart(const Tensor& x) { return IsComplex(x.element()) ? x.low() : x; }
Tensor ImaginaryPart(const Tensor& x) { return IsComplex(x.element()) ? x.high() : FullLike(x, 0); }
Tensor Conjugate(const Tensor& x) {
  return IsComplex(x.element()) ? Complex(x.low(), -x.high()) : x;
}

Tensor Bilinear(const Tensor& a, const Tensor& b,
                const std::function<Tensor(const Tensor&, const Tensor&)>& product) {
  const auto is_real = [](const Tensor& x) {
    return !IsComplex(x.element()) || SplatBits(x.high().value()) == 0U;
  };
  const Tensor of_reals = product(RealPart(a), RealPart(b));
  if (is_real(a) && is_real(b)) return Convert(of_reals, ElementType::kC64);
  if (is_real(a)) return Complex(of_reals, product(RealPart(a), b.high()));
  if (is_real(b)) return Complex(of_reals, product(a.high(), RealPart(b)));
  const Tensor real = of_reals - product(a.high(), b.high());
  const Tensor first = product(a.low(), b.high());
  return Complex(real, first + product(a.high(), b.low()));
}

namespace c64 {
namespace {

Tensor Of(std::string_view mnemonic, const Tensor& x) {
  return Lane(mnemonic, ElementType::kF32, {x});
}

Tensor TimesI(const Tensor& z) { return Complex(-z.high(), z.low()); }
Tensor OverI(const Tensor& z) { return Complex(z.high(), -z.low()); }

// A zero angle stays zero, even if the size is infinite.
Tensor TimesSine(const Tensor& size, const Tensor& angle) {
  return Select(angle == 0, angle, size * Of("v.sin", angle));
}

}  // namespace

Tensor Add(const Tensor& a, const Tensor& b) {
  return Complex(a.low() + b.low(), a.high() + b.high());
}
Tensor Subtract(const Tensor& a, const Tensor& b) {
  return Complex(a.low() - b.low(), a.high() - b.high());
}

Tensor Multiply(const Tensor& a, const Tensor& b) {
  return Bilinear(a, b, [](const Tensor& x, const Tensor& y) { return x * y; });
}

// Smith's method: dividing through by the divisor's larger part keeps its square from overflowing.
Tensor Divide(const Tensor& a, const Tensor& b) {
  const Tensor is_flat = Abs(b.low()) >= Abs(b.high());
  const Tensor top = Select(is_flat, a, OverI(a));
  const Tensor bottom = Select(is_flat, b, OverI(b));
  const Tensor slope = Select(bottom.high() == 0, 0, bottom.high() / bottom.low());
  const Tensor size = bottom.low() + bottom.high() * slope;
  return Complex((top.low() + top.high() * slope) / size, (top.high() - top.low() * slope) / size);
}

Tensor Less(const Tensor& a, const Tensor& b) {
  return Select(a.low() == b.low(), a.high() < b.high(), a.low() < b.low());
}

Tensor LessOrEqual(const Tensor& a, const Tensor& b) {
  return Select(a.low() == b.low(), a.high() <= b.high(), a.low() < b.low());
}

Tensor Modulus(const Tensor& z) {
  const Tensor larger = Maximum(Abs(z.low()), Abs(z.high()));
  const Tensor smaller = Minimum(Abs(z.low()), Abs(z.high()));
  const Tensor ratio = Select(smaller == larger, 1, smaller / larger);
  return larger * Of("v.sqrt", 1 + ratio * ratio);
}

Tensor Direction(const Tensor& z) {
  const Tensor size = Modulus(z);
  return Select(size == 0, z, Complex(z.low() / size, z.high() / size));
}

Tensor Exponential(const Tensor& z) {
  const Tensor size = Of("v.exp", z.low());
  return Complex(size * Of("v.cos", z.high()), TimesSine(size, z.high()));
}

// cos(y) - 1 = -2 sin(y / 2)^2
Tensor ExponentialMinusOne(const Tensor& z) {
  const Tensor half_sine = Of("v.sin", z.high() * 0.5);
  return Complex(Of("v.expm1", z.low()) * Of("v.cos", z.high()) - 2 * half_sine * half_sine,
                 Exponential(z).high());
}

Tensor Logarithm(const Tensor& z) {
  return Complex(Of("v.log", Modulus(z)), Atan2(z.high(), z.low()));
}

Tensor LogarithmOfOnePlus(const Tensor& z) {
  const Tensor plain = Logarithm(z + 1);
  const Tensor near_zero = Of("v.log1p", z.low() * (2 + z.low()) + z.high() * z.high()) * 0.5;
  return Complex(Select(Modulus(z) < 0.5, near_zero, plain.low()), plain.high());
}

// The larger part comes from a sum that cannot cancel, and the other from their product.
Tensor SquareRoot(const Tensor& z) {
  const Tensor larger = Of("v.sqrt", Abs(z.low()) * 0.5 + Modulus(z) * 0.5);
  const Tensor smaller = Select(larger == 0, 0, Abs(z.high()) / (2 * larger));
  const Tensor is_left = z.low() < 0;
  const Tensor height = Select(is_left, larger, smaller);
  return Complex(Select(is_left, smaller, larger),
                 FromF32Bits(F32Bits(height) | (F32Bits(z.high()) & kSignBit)));
}

Tensor Power(const Tensor& z, const Tensor& exponent) {
  const Tensor vanishes = (z == 0) & (exponent.low() > 0);
  return Select(exponent == 0, 1, Select(vanishes, 0, Exponential(exponent * Logarithm(z))));
}

Tensor Sine(const Tensor& z) { return OverI(HyperbolicSine(TimesI(z))); }
Tensor Cosine(const Tensor& z) { return HyperbolicCosine(TimesI(z)); }
Tensor Tangent(const Tensor& z) { return OverI(HyperbolicTangent(TimesI(z))); }

Tensor HyperbolicSine(const Tensor& z) {
  return Complex(Sinh(z.low()) * Of("v.cos", z.high()), TimesSine(Cosh(z.low()), z.high()));
}

Tensor HyperbolicCosine(const Tensor& z) {
  return Complex(Cosh(z.low()) * Of("v.cos", z.high()), TimesSine(Sinh(z.low()), z.high()));
}

// The addition formula, whose terms stay finite.
Tensor HyperbolicTangent(const Tensor& z) {
  const Tensor of_real = Of("v.tanh", z.low());
  const Tensor of_imaginary = Tan(z.high());
  return Complex(of_real, of_imaginary) / Complex(FullLike(of_real, 1), of_real * of_imaginary);
}

}  // namespace c64
}  // namespace tpuvp::compiler
