#pragma once

#include <cstdint>

#include "models/arch/arithmetic.h"

namespace tpuvp {

// The one NaN that arithmetic produces, on every host.
inline constexpr uint32_t kCanonicalNanBits = 0x7fc00000;

inline float Bf16ToF32(uint16_t bits) { return BitCast<float>(uint32_t{bits} << 16); }

// Rounds to nearest even; overflow gives infinity and a subnormal a zero of the same sign.
inline uint16_t F32ToBf16(float value) {
  const auto bits = BitCast<uint32_t>(value);
  const uint32_t magnitude = bits & 0x7fffffff;
  if (magnitude > 0x7f800000) return kCanonicalNanBits >> 16;
  if (magnitude < 0x00800000) return (bits >> 16) & 0x8000;
  return (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
}

// IEEE 754 binary16, with subnormals, rounding to nearest even.
float F16ToF32(uint16_t bits);
uint16_t F32ToF16(float value);

}  // namespace tpuvp
