#include "models/vector/elementary.h"

#include <algorithm>

namespace tpuvp::elementary {
namespace {

// x = quadrant * pi / 2 + radians, modulo a whole turn, with radians within pi / 4 of zero.
struct Angle {
  uint32_t quadrant;
  double radians;
};

// Payne and Hanek's reduction, for a finite x >= 0. The bits of 2 / pi whose product with x is a
// whole number of turns are skipped, and the next 96 give the rest.
Angle Reduce(float x) {
  if (x < 0.75F) return {0, x};
  // The first word lies before the binary point.
  constexpr uint32_t kTwoOverPi[] = {0,          0xa2f9836e, 0x4e441529, 0xfc2757d1,
                                     0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab};
  const auto bits = BitCast<uint32_t>(x);
  const uint64_t significand = (bits & 0x7fffff) | 0x800000;
  const uint32_t skipped_bits = (bits >> 23) - 120;
  const auto product = [&](uint32_t word) {
    const uint32_t* pair = &kTwoOverPi[skipped_bits / 32 + word];
    const uint64_t window = (uint64_t{pair[0]} << 32 | pair[1]) << (skipped_bits % 32);
    return significand * (window >> 32);
  };
  // In quarter turns, with 62 bits after the point.
  const uint64_t quarters = (product(0) << 32) + product(1) + (product(2) >> 32);
  const uint64_t nearest = (quarters + (uint64_t{1} << 61)) >> 62;
  const auto rest = static_cast<int64_t>(quarters - (nearest << 62));
  return {static_cast<uint32_t>(nearest), static_cast<double>(rest) * (0x1p-62 * kPi / 2)};
}

float SinOfMagnitude(float x, uint32_t added_quadrants) {
  constexpr double kSinTaylor[] = {-1.0 / 39916800, 1.0 / 362880, -1.0 / 5040,
                                   1.0 / 120,       -1.0 / 6,     1.0};
  constexpr double kCosTaylor[] = {-1.0 / 3628800, 1.0 / 40320, -1.0 / 720,
                                   1.0 / 24,       -1.0 / 2,    1.0};
  if (!std::isfinite(x)) return kNan;
  const Angle angle = Reduce(std::fabs(x));
  const uint32_t quadrant = angle.quadrant + added_quadrants;
  const double r = angle.radians;
  const double value =
      quadrant & 1 ? Polynomial(r * r, kCosTaylor) : r * Polynomial(r * r, kSinTaylor);
  return static_cast<float>(quadrant & 2 ? -value : value);
}

// Of a finite x > 0. With x = 2^n * m, log(m) = 2 atanh((m - 1) / (m + 1)).
double PreciseLog(double x) {
  constexpr double kTaylor[] = {2.0 / 21, 2.0 / 19, 2.0 / 17, 2.0 / 15, 2.0 / 13, 2.0 / 11,
                                2.0 / 9,  2.0 / 7,  2.0 / 5,  2.0 / 3,  2.0};
  const int n = std::ilogb(x * M_SQRT2);
  const double m = std::ldexp(x, -n);
  const double s = (m - 1) / (m + 1);
  return n * M_LN2 + s * Polynomial(s * s, kTaylor);
}

double PreciseExp(double x) {
  const double n = std::nearbyint(x * M_LOG2E);
  const double r = x - n * M_LN2;
  double sum = 1;
  for (int term = 13; term > 0; --term) sum = 1 + sum * r / term;
  return std::ldexp(sum, static_cast<int>(n));
}

// For x >= 0, where neither is NaN and y is not 0.
float PowOfMagnitude(float x, float y) {
  if (x == 1) return 1;
  if (x == 0 || std::isinf(x)) return (x == 0) == (y > 0) ? 0 : kInfinity;
  const double power = PreciseExp(std::clamp(y * PreciseLog(x), -110.0, 90.0));
  // It is good to 44 bits. Rounded to 41, a power that lies halfway between two f32 is there
  // exactly.
  constexpr uint64_t kLastBit = 1 << 12;
  return static_cast<float>(BitCast<double>((BitCast<uint64_t>(power) + kLastBit / 2) & -kLastBit));
}

}  // namespace

float Pow(float x, float y) {
  if (x == 1 || y == 0) return 1;
  if (std::isunordered(x, y)) return kNan;
  if (x < 0 && std::isfinite(x) && std::floor(y) != y) return kNan;
  const float size = PowOfMagnitude(std::fabs(x), y);
  const bool is_odd = std::floor(y) == y && std::floor(y / 2) != y / 2;
  return is_odd ? std::copysign(size, x) : size;
}

float Sin(float x) { return SinOfMagnitude(x, std::signbit(x) ? 2 : 0); }
float Cos(float x) { return SinOfMagnitude(x, 1); }

}  // namespace tpuvp::elementary
