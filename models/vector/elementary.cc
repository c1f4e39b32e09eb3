#include "models/vector/elementary.h"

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

}  // namespace

float Sin(float x) { return SinOfMagnitude(x, std::signbit(x) ? 2 : 0); }
float Cos(float x) { return SinOfMagnitude(x, 1); }

}  // namespace tpuvp::elementary
