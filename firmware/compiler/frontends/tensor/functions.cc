#include "firmware/compiler/frontends/tensor/functions.h"

#include <cmath>
#include <initializer_list>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "models/arch/numerics/bits.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler {
namespace {

constexpr double kInfinity = INFINITY;
constexpr double kNan = NAN;
// From here on, x * x + 1 is x * x in an f32.
constexpr double kHuge = 0x1p13;

Tensor Real(std::string_view mnemonic, const Tensor& x) { return Lane(mnemonic, x.element(), {x}); }
Tensor Exp(const Tensor& x) { return Real("v.exp", x); }
Tensor Log(const Tensor& x) { return Real("v.log", x); }
Tensor Log1p(const Tensor& x) { return Real("v.log1p", x); }
Tensor Sqrt(const Tensor& x) { return Real("v.sqrt", x); }
Tensor Floor(const Tensor& x) { return Real("v.floor", x); }

Tensor WithSignOf(const Tensor& sign, const Tensor& magnitude) {
  return FromF32Bits(F32Bits(magnitude) | (F32Bits(sign) & kSignBit));
}

// The highest power's coefficient comes first.
Tensor Polynomial(const Tensor& x, std::initializer_list<double> coefficients) {
  Tensor sum = FullLike(x, *coefficients.begin());
  for (auto next = coefficients.begin() + 1; next != coefficients.end(); ++next)
    sum = sum * x + *next;
  return sum;
}

// Pi times the distance to the nearest whole number, which is exact where pi * x is not.
Tensor ReducedAngle(const Tensor& x) { return (x - Real("v.round", x)) * M_PI; }

// e^|x| / 2, which is finite a little longer than e^|x|.
Tensor HalfExp(const Tensor& x) {
  const Tensor root = Exp(Abs(x) * 0.5);
  return root * 0.5 * root;
}

}  // namespace

Tensor IsFinite(const Tensor& x) { return Abs(x) < kInfinity; }

Tensor RoundHalfAway(const Tensor& x) {
  const Tensor below = Floor(Abs(x));
  return WithSignOf(x, Select(Abs(x) - below >= 0.5, below + 1, below));
}

Tensor Logistic(const Tensor& x) { return 1 / (1 + Exp(-x)); }

Tensor Cbrt(const Tensor& x) {
  const Tensor size = Abs(x);
  const Tensor guess = Exp(Log(size) / 3);
  const Tensor refined = guess + (size / (guess * guess) - guess) / 3;
  return WithSignOf(x, Select(IsFinite(refined), refined, guess));
}

Tensor Power(const Tensor& x, const Tensor& y) {
  if (SplatBits(y.value()) == BitCast<uint32_t>(2.0F)) return x * x;
  return Lane("v.pow", x.element(), {x, y});
}

Tensor Tan(const Tensor& x) { return Real("v.sin", x) / Real("v.cos", x); }

Tensor Atan2(const Tensor& y, const Tensor& x) {
  // 0 / 0 and infinity / infinity have directions too.
  const Tensor slope = Select(Abs(y) == Abs(x), Sign(Abs(y)), Abs(y) / Abs(x));
  const Tensor angle = Real("v.atan", slope);
  return WithSignOf(y, Select(F32Bits(x) >= kSignBit, M_PI - angle, angle));
}

Tensor Asin(const Tensor& x) { return Real("v.atan", x / Sqrt((1 - x) * (1 + x))); }
Tensor Acos(const Tensor& x) { return 2 * Real("v.atan", Sqrt((1 - x) / (1 + x))); }

Tensor Sinh(const Tensor& x) {
  const Tensor grown = Real("v.expm1", Abs(x));
  return WithSignOf(x, Select(Abs(x) < 20, (grown + grown / (grown + 1)) * 0.5, HalfExp(x)));
}

Tensor Cosh(const Tensor& x) { return HalfExp(x) + 0.25 / HalfExp(x); }

Tensor Asinh(const Tensor& x) {
  const Tensor size = Abs(x);
  const Tensor moderate = Log1p(size + x * x / (1 + Sqrt(1 + x * x)));
  return WithSignOf(x, Select(size < kHuge, moderate, Log(size) + M_LN2));
}

Tensor Acosh(const Tensor& x) {
  return Select(x < kHuge, Log1p(x - 1 + Sqrt(x - 1) * Sqrt(x + 1)), Log(x) + M_LN2);
}

Tensor Atanh(const Tensor& x) { return (Log1p(x) - Log1p(-x)) * 0.5; }

// The coefficients are from M. Giles, "Approximating the erfinv function".
Tensor ErfInv(const Tensor& x) {
  const Tensor w = -Log((1 - x) * (1 + x));
  const Tensor middle =
      Polynomial(w - 2.5, {2.81022636e-08, 3.43273939e-07, -3.5233877e-06, -4.39150654e-06,
                           0.00021858087, -0.00125372503, -0.00417768164, 0.246640727, 1.50140941});
  const Tensor tail = Polynomial(
      Sqrt(w) - 3, {-0.000200214257, 0.000100950558, 0.00134934322, -0.00367342844, 0.00573950773,
                    -0.0076224613, 0.00943887047, 1.00167406, 2.83297682});
  return Select(Abs(x) == 1, kInfinity, Select(w < 5, middle, tail)) * x;
}

// Stirling's series, after gamma(z + 1) = z gamma(z) has brought the argument to 4 or more.
Tensor LogGamma(const Tensor& x) {
  const Tensor size = Abs(x);
  const Tensor is_small = size < 4;
  const Tensor z = Select(is_small, size + 4, size);
  const Tensor steps = Select(is_small, size * (size + 1) * (size + 2) * (size + 3), 1);
  const Tensor series = Polynomial(1 / (z * z), {1.0 / 1260, -1.0 / 360, 1.0 / 12}) / z;
  const Tensor of_size =
      (z - 0.5) * (Log(z) - 1) - Log(steps) + (series + (std::log(2 * M_PI) - 1) / 2);
  const Tensor reflected =
      std::log(M_PI) - Log(size) - Log(Abs(Real("v.sin", ReducedAngle(x)))) - of_size;
  return Select(size == kInfinity, kInfinity, Select(x < 0, reflected, of_size));
}

// The asymptotic series, after digamma(z + 1) = digamma(z) + 1 / z has added 6 to the argument.
Tensor Digamma(const Tensor& x) {
  const Tensor positive = Select(x < 0, 1 - x, x);
  const Tensor z = positive + 6;
  const Tensor inverse_square = 1 / (z * z);
  Tensor sum = Log(z) - 0.5 / z -
               inverse_square * Polynomial(inverse_square, {1.0 / 252, -1.0 / 120, 1.0 / 12});
  for (int step = 5; step >= 0; --step) sum = sum - 1 / (positive + step);
  const Tensor value = Select(x < 0, sum - M_PI / Tan(ReducedAngle(x)), sum);
  return Select((x <= 0) & (x == Floor(x)), kNan, value);
}

// Hurwitz's: the first terms of the sum, and Euler-Maclaurin's formula for the rest.
Tensor Zeta(const Tensor& s, const Tensor& q) {
  constexpr int kTerms = 8;
  const Tensor a = q + kTerms;
  const auto rise = [&](int k) { return (s + k) * (s + (k + 1)) / (a * a); };
  const Tensor corrections =
      s / a * (1.0 / 12 - rise(1) * (1.0 / 720 - rise(3) * (1.0 / 30240 - rise(5) / 1209600)));
  Tensor sum = Power(a, -s) * (a / (s - 1) + 0.5 + corrections);
  for (int k = kTerms - 1; k >= 0; --k) sum = sum + Power(q + k, -s);
  const Tensor at_pole = Select(s % 2 == 0, FullLike(s, kInfinity), kNan);
  return Select(s < 1, kNan, Select((q <= 0) & (q == Floor(q)), at_pole, sum));
}

Tensor Polygamma(const Tensor& n, const Tensor& x) {
  const Tensor size = Exp(LogGamma(n + 1)) * Zeta(n + 1, x);
  const Tensor value = Select(n == 0, Digamma(x), Select(n % 2 == 0, -size, size));
  return Select((n >= 0) & (n == Floor(n)), value, kNan);
}

// Abramowitz and Stegun, formulas 9.8.3 and 9.8.4.
Tensor BesselI1e(const Tensor& x) {
  const Tensor size = Abs(x);
  const Tensor t = size / 3.75;
  const Tensor inner = Polynomial(
      t * t, {0.00032411, 0.00301532, 0.02658733, 0.15084934, 0.51498869, 0.87890594, 0.5});
  const Tensor outer =
      Polynomial(1 / t, {-0.00420059, 0.01787654, -0.02895312, 0.02282967, -0.01031555, 0.00163801,
                         -0.00362018, -0.03988024, 0.39894228});
  return WithSignOf(x, Select(t < 1, inner * size * Exp(-size), outer / Sqrt(size)));
}

Tensor NextAfter(const Tensor& x, const Tensor& toward) {
  const int width = WidthInBits(x.element());
  const ElementType integer = IntegerType(width, /*with_sign=*/false);
  const Tensor bits = Bitcast(x, integer);
  const Tensor from_zero = (Bitcast(toward, integer) & (1U << (width - 1))) | 1;
  const Tensor stepped = Select((x < toward) == (x > 0), bits + 1, bits - 1);
  const Tensor next = Bitcast(Select(x == 0, from_zero, stepped), x.element());
  return Select((x < toward) | (x > toward), next, Select(x == toward, toward, kNan));
}

Tensor IntegerPower(const Tensor& x, const Tensor& y) {
  Tensor power = FullLike(x, 1);
  Tensor square = x;
  for (int bit = 0; bit < WidthInBits(x.element()); ++bit) {
    power = Select(((y >> bit) & 1) != 0, power * square, power);
    square = square * square;
  }
  return IsSigned(x.element()) ? Select((y < 0) & (Abs(x) != 1), 0, power) : power;
}

}  // namespace tpuvp::compiler
