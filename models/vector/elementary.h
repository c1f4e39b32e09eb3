#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "models/arch/numerics/bits.h"

// The vector unit's transcendentals. They use only operations that IEEE 754 rounds exactly, so they
// give the same bits on every host, and the inline ones are branch-free, so that loops over
// them vectorise. docs/reference/numerics.md has their errors.

#define TPUVP_ALWAYS_INLINE [[gnu::always_inline]] inline

namespace tpuvp::elementary {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
inline constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
inline constexpr double kPi = 3.14159265358979323846;
// The high part has so few bits that its product with an exponent is exact.
inline constexpr float kLn2High = 0x1.63p-1F;
inline constexpr float kLn2Low = static_cast<float>(0.693147180559945309417 - kLn2High);

// Coefficients from the highest power down.
template <typename T, size_t kCount>
TPUVP_ALWAYS_INLINE T Polynomial(T x, const T (&coefficients)[kCount]) {
  T sum = coefficients[0];
#pragma GCC unroll 16
  for (size_t i = 1; i < kCount; ++i) sum = sum * x + coefficients[i];
  return sum;
}

// A NaN gives `low`.
TPUVP_ALWAYS_INLINE float Clamp(float x, float low, float high) {
  const float above = x > low ? x : low;
  return above < high ? above : high;
}

TPUVP_ALWAYS_INLINE float PowerOfTwo(int32_t n) {
  return BitCast<float>(static_cast<uint32_t>(n + 127) << 23);
}

// e^x = 2^exponent * (1 + fraction).
struct Exponential {
  int32_t exponent;
  float fraction;
};

// Of high + low, a sum that would lose bits if it were rounded first.
TPUVP_ALWAYS_INLINE Exponential SplitExponential(float high, float low) {
  constexpr float kRounder = 0x1.8p23F;
  constexpr float kTaylor[] = {1.0F / 40320, 1.0F / 5040, 1.0F / 720, 1.0F / 120,
                               1.0F / 24,    1.0F / 6,    1.0F / 2};
  const float n = (high + low) * 1.44269504F + kRounder - kRounder;
  const float r = (high - n * kLn2High) + (low - n * kLn2Low);
  return {static_cast<int32_t>(n), r + r * r * Polynomial(r, kTaylor)};
}

// In two steps, so that the result may overflow or be subnormal.
TPUVP_ALWAYS_INLINE float Scale(float x, int32_t exponent) {
  const int32_t half = exponent >> 1;
  return x * PowerOfTwo(half) * PowerOfTwo(exponent - half);
}

TPUVP_ALWAYS_INLINE float Exp(float x) {
  const Exponential e = SplitExponential(Clamp(x, -105, 89), 0);
  // Masked scores are common, and a product that underflows is slow on many hosts.
  const float result = Scale(x < -104 ? 0 : 1 + e.fraction, e.exponent);
  return std::isnan(x) ? x : result;
}

TPUVP_ALWAYS_INLINE float Expm1(float x) {
  const Exponential e = SplitExponential(Clamp(x, -20, 89), 0);
  const float half = PowerOfTwo(e.exponent - 1);
  const float result = 2 * (half * e.fraction + (half - 0.5F));
  return std::fabs(x) > 0x1p-25F ? result : x;
}

TPUVP_ALWAYS_INLINE float Tanh(float x) {
  const float e = Expm1(2 * Clamp(std::fabs(x), 0, 10));
  return std::isnan(x) ? x : std::copysign(e / (e + 2), x);
}

// log(x) + addend, for a small addend.
TPUVP_ALWAYS_INLINE float LogPlus(float x, float addend) {
  constexpr uint32_t kSqrtHalfBits = 0x3f3504f3;
  constexpr float kTaylor[] = {2.0F / 9, 2.0F / 7, 2.0F / 5, 2.0F / 3};
  const bool is_subnormal = x < 0x1p-126F;
  const uint32_t shifted = BitCast<uint32_t>(is_subnormal ? x * 0x1p24F : x) - kSqrtHalfBits;
  const float n =
      static_cast<float>(static_cast<int32_t>(shifted) >> 23) - (is_subnormal ? 24.0F : 0.0F);
  // x = 2^n * (1 + f), and log(1 + f) = 2 atanh(s).
  const float f = BitCast<float>((shifted & 0x7fffff) + kSqrtHalfBits) - 1;
  const float s = f / (2 + f);
  const float tail = s * (f - s * s * Polynomial(s * s, kTaylor)) - (n * kLn2Low + addend);
  const float result = n * kLn2High + (f - tail);
  const float if_positive = x < kInfinity ? result : x;
  const float otherwise = x == 0 ? -kInfinity : kNan;
  return x > 0 ? if_positive : otherwise;
}

TPUVP_ALWAYS_INLINE float Log(float x) { return LogPlus(x, 0); }

TPUVP_ALWAYS_INLINE float Log1p(float x) {
  const float sum = 1 + x;
  const float result = LogPlus(sum, (x - (sum - 1)) / sum);
  return sum == 1 ? x : result;
}

// For 0 <= x <= 10.25, beyond which it is zero in f32.
TPUVP_ALWAYS_INLINE float ErfcOfPositive(float x) {
  // A least-squares fit of erfc(x) e^(x^2) / t at Chebyshev nodes, good to 4e-9.
  constexpr double kFit[] = {0.0362247783971,  -0.193727374567, 0.388355444697,  -0.299850043204,
                             -0.0123354450656, 0.0294375581335, 0.0573474833815, 0.184923678634,
                             0.245293567141,   0.282241380484,  0.282088975553};
  const double t = 2 / (2 + double{x});
  const float high = BitCast<float>(BitCast<uint32_t>(x) & 0xfffff000);  // Its square is exact.
  const Exponential e = SplitExponential(-high * high, (high - x) * (high + x));
  return Scale(static_cast<float>(t * Polynomial(t, kFit) * (1 + double{e.fraction})), e.exponent);
}

TPUVP_ALWAYS_INLINE float Erfc(float x) {
  const float tail = ErfcOfPositive(Clamp(std::fabs(x), 0, 10.25F));
  const float result = x < 0 ? 2 - tail : tail;
  return std::isnan(x) ? x : result;
}

TPUVP_ALWAYS_INLINE float Erf(float x) {
  // The same kind of fit, of erf(x) / x in x^2 up to 1.
  constexpr float kFit[] = {7.84725904998e-05F, -0.000800818930322F, 0.00518809888759F,
                            -0.0268536910991F,  0.11283582248F,      -0.376126255674F,
                            0.12837916569F};
  const float near_zero = x + x * Polynomial(x * x, kFit);
  const float far_out = std::copysign(1 - ErfcOfPositive(Clamp(std::fabs(x), 1, 5)), x);
  return std::fabs(x) >= 1 ? far_out : near_zero;
}

TPUVP_ALWAYS_INLINE float Atan(float x) {
  constexpr double kTaylor[] = {-1.0 / 19, 1.0 / 17, -1.0 / 15, 1.0 / 13, -1.0 / 11,
                                1.0 / 9,   -1.0 / 7, 1.0 / 5,   -1.0 / 3, 1.0};
  // Turn back by 0, 45 or 90 degrees, to within 22.5 degrees of zero.
  const double a = std::fabs(double{x});
  const bool is_steep = a > 2.4142;
  const bool is_flat = a < 0.4142;
  const double turn = is_steep ? kPi / 2 : (is_flat ? 0 : kPi / 4);
  const double t = (is_steep ? -1 : (is_flat ? a : a - 1)) / (is_steep ? a : (is_flat ? 1 : a + 1));
  return std::copysign(static_cast<float>(turn + t * Polynomial(t * t, kTaylor)), x);
}

float Sin(float x);
float Cos(float x);
float Pow(float x, float y);

}  // namespace tpuvp::elementary
