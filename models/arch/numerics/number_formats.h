#pragma once

#include <cstdint>

#include "models/arch/numerics/element_type.h"
#include "support/arithmetic.h"

namespace tpuvp {

// The one NaN that arithmetic produces, on every host.
inline constexpr uint32_t kCanonicalNanBits = 0x7fc00000;

inline float Bf16ToF32(uint16_t bits) { return BitCast<float>(uint32_t{bits} << 16); }

// Rounds to nearest even; overflow gives infinity and a subnormal a zero of the same sign.
// It works in 32 bits and without branches, so that loops over it vectorise well.
inline float RoundToBf16(float value) {
  const auto bits = BitCast<uint32_t>(value);
  const auto magnitude = static_cast<int32_t>(bits & 0x7fffffff);
  const uint32_t kept_bits = magnitude < 0x00800000 ? 0x80000000 : 0xffff0000;
  const uint32_t rounded = (bits + 0x7fff + ((bits >> 16) & 1)) & kept_bits;
  return BitCast<float>(magnitude > 0x7f800000 ? kCanonicalNanBits : rounded);
}

inline uint16_t F32ToBf16(float value) { return BitCast<uint32_t>(RoundToBf16(value)) >> 16; }

// IEEE 754 binary16, with subnormals, rounding to nearest even.
float F16ToF32(uint16_t bits);
uint16_t F32ToF16(float value);

// The two formats of the OCP 8-bit specification, with subnormals, rounding to nearest even. E4M3
// has no infinity, so overflow gives NaN.
float Fp8ToF32(ElementType type, uint8_t bits);
uint8_t F32ToFp8(ElementType type, float value);
inline float RoundToFp8(ElementType type, float value) {
  return Fp8ToF32(type, F32ToFp8(type, value));
}

constexpr int32_t Int4Value(ElementType type, uint32_t bits) {
  const auto nibble = static_cast<int32_t>(bits & 15);
  return type == ElementType::kI4 ? (nibble ^ 8) - 8 : nibble;
}

// A float type whose exponent is narrower than an f32's.
struct SmallFloat {
  int exponent_bits;
  int fraction_bits;
  int overflow_bits;  // One above the largest finite number's.

  constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  constexpr int sign_bit() const { return 1 << (exponent_bits + fraction_bits); }
  constexpr int fraction_mask() const { return (1 << fraction_bits) - 1; }
  // Of an f32's fraction.
  constexpr int dropped_bits() const { return 23 - fraction_bits; }
};

constexpr SmallFloat SmallFloatOf(ElementType type) {
  if (type == ElementType::kF16) return {5, 10, 0x7c00};
  if (type == ElementType::kF4E2M1) return {2, 1, 8};
  return type == ElementType::kF8E4M3 ? SmallFloat{4, 3, 0x7f} : SmallFloat{5, 2, 0x7c};
}

// The conversions below keep every bit: a NaN has its sign and as much of its payload as fits, and
// bf16 has subnormals. So each stored pattern comes back from an f32 unchanged.

inline uint16_t Bf16BitsOf(float value) {
  const auto bits = BitCast<uint32_t>(value);
  const uint32_t nan = (bits & 0x007f0000) != 0 ? bits : bits | 0x00400000;
  const uint32_t rounded = bits + 0x7fff + ((bits >> 16) & 1);
  return (static_cast<int32_t>(bits & 0x7fffffff) > 0x7f800000 ? nan : rounded) >> 16;
}

// Between the stored bits of an element of any float type and its value. Of the OCP's microscaling
// types, f4e2m1fn saturates and has -0 for NaN; f8e8m0fnu, a bare power of two, rounds ties up and
// has NaN for all that is out of its range or not positive.
float FloatOfBits(ElementType type, uint32_t bits);
uint32_t BitsOfFloat(ElementType type, float value);
// Rounds once, where going through an f32 would round twice.
uint32_t BitsOfNumber(ElementType type, long double value);

inline float RoundToType(ElementType type, float value) {
  return FloatOfBits(type, BitsOfFloat(type, value));
}

}  // namespace tpuvp
