#include "models/arch/numerics/number_formats.h"

#include <algorithm>
#include <cmath>

namespace tpuvp {
namespace {

constexpr uint32_t kF16ExponentOffset = (127 - 15) << 23;
constexpr int kDroppedBits = 13;
constexpr uint16_t kF16Infinity = 0x7c00;
constexpr uint16_t kF16SmallestNormal = 0x0400;

struct Fp8Format {
  int fraction_bits;
  int least_exponent;  // Of a normal number.
  int overflow_bits;   // One above the largest finite number's.
  uint8_t nan_bits;
};

constexpr Fp8Format FormatOf(ElementType type) {
  return type == ElementType::kF8E4M3 ? Fp8Format{3, -6, 0x7f, 0x7f}
                                      : Fp8Format{2, -14, 0x7c, 0x7e};
}

float PowerOfTwo(int exponent) { return BitCast<float>((exponent + 127) << 23); }

constexpr uint32_t kE8M0Nan = 0xff;
constexpr uint32_t kLeastE8M0Bits = 0x00400000;  // 2^-127, as an f32.

float F4ToF32(uint32_t bits) {
  constexpr float kSizes[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
  return (bits & 8) != 0 ? -kSizes[bits & 7] : kSizes[bits & 7];
}

uint32_t F32ToF4(float value) {
  if (std::isnan(value)) return 8;
  const float size = std::min(std::fabs(value), 6.0F);
  const int exponent = (size >= 2) + (size >= 4);
  const auto steps = static_cast<int>(std::nearbyint(size * PowerOfTwo(1 - exponent)));
  return (std::signbit(value) ? 8 : 0) | (2 * exponent + steps);
}

float E8M0ToF32(uint32_t bits) {
  return BitCast<float>(bits == kE8M0Nan ? kCanonicalNanBits
                                         : std::max(bits << 23, kLeastE8M0Bits));
}

uint32_t F32ToE8M0(float value) {
  if (std::isnan(value) || value <= 0) return kE8M0Nan;
  const auto bits = BitCast<uint32_t>(value);
  return bits <= kLeastE8M0Bits ? 0 : (bits + (1 << 22)) >> 23;
}

}  // namespace

float F16ToF32(uint16_t bits) {
  const uint32_t sign = (bits & 0x8000U) << 16;
  const uint32_t magnitude = bits & 0x7fffU;
  if (magnitude > kF16Infinity) return BitCast<float>(kCanonicalNanBits);
  if (magnitude == kF16Infinity) return BitCast<float>(sign | 0x7f800000);
  if (magnitude < kF16SmallestNormal) {
    return BitCast<float>(sign | BitCast<uint32_t>(static_cast<float>(magnitude) * 0x1p-24F));
  }
  return BitCast<float>(sign | ((magnitude << kDroppedBits) + kF16ExponentOffset));
}

uint16_t F32ToF16(float value) {
  if (std::isnan(value)) return 0x7e00;
  const uint16_t sign = std::signbit(value) ? 0x8000 : 0;
  const float magnitude = std::fabs(value);
  if (magnitude >= 65520.0F) return sign | kF16Infinity;
  if (magnitude < 0x1p-14F)
    return sign | static_cast<uint16_t>(std::nearbyint(magnitude * 0x1p24F));
  const uint32_t bits = BitCast<uint32_t>(magnitude) - kF16ExponentOffset;
  return sign | ((bits + 0xfff + ((bits >> kDroppedBits) & 1)) >> kDroppedBits);
}

float Fp8ToF32(ElementType type, uint8_t bits) {
  const Fp8Format format = FormatOf(type);
  const int magnitude = bits & 0x7f;
  if (magnitude > format.overflow_bits || magnitude == format.nan_bits) {
    return BitCast<float>(kCanonicalNanBits);
  }
  const int binade = std::max((magnitude >> format.fraction_bits) - 1, 0);
  const auto steps = static_cast<float>(magnitude - (binade << format.fraction_bits));
  const float size =
      magnitude == format.overflow_bits
          ? INFINITY
          : steps * PowerOfTwo(format.least_exponent + binade - format.fraction_bits);
  return (bits & 0x80) != 0 ? -size : size;
}

uint8_t F32ToFp8(ElementType type, float value) {
  const Fp8Format format = FormatOf(type);
  if (std::isnan(value)) return format.nan_bits;
  const float size = std::min(std::fabs(value), 0x1p20F);
  const int exponent = std::max((BitCast<int32_t>(size) >> 23) - 127, format.least_exponent);
  const auto steps =
      static_cast<int>(std::nearbyint(size * PowerOfTwo(format.fraction_bits - exponent)));
  const int magnitude = std::min(
      ((exponent - format.least_exponent) << format.fraction_bits) + steps, format.overflow_bits);
  return std::signbit(value) && magnitude != format.nan_bits ? magnitude | 0x80 : magnitude;
}

float FloatOfBits(ElementType type, uint32_t bits) {
  if (type == ElementType::kF32) return BitCast<float>(bits);
  if (type == ElementType::kBf16) return Bf16ToF32(bits);
  if (type == ElementType::kF4E2M1) return F4ToF32(bits);
  if (type == ElementType::kF8E8M0) return E8M0ToF32(bits);
  const float value = type == ElementType::kF16 ? F16ToF32(bits) : Fp8ToF32(type, bits);
  if (!std::isnan(value)) return value;
  const SmallFloat format = SmallFloatOf(type);
  const uint32_t payload = (bits & format.fraction_mask()) << format.dropped_bits();
  return BitCast<float>(((bits & format.sign_bit()) != 0 ? 0xff800000 : 0x7f800000) | payload);
}

uint32_t BitsOfFloat(ElementType type, float value) {
  if (type == ElementType::kF32) return BitCast<uint32_t>(value);
  if (type == ElementType::kBf16) return Bf16BitsOf(value);
  if (type == ElementType::kF4E2M1) return F32ToF4(value);
  if (type == ElementType::kF8E8M0) return F32ToE8M0(value);
  const SmallFloat format = SmallFloatOf(type);
  const uint32_t sign = std::signbit(value) ? format.sign_bit() : 0;
  const uint32_t payload =
      BitCast<uint32_t>(value) >> format.dropped_bits() & format.fraction_mask();
  if (std::isnan(value) && payload != 0) return sign | format.overflow_bits | payload;
  return sign | (type == ElementType::kF16 ? F32ToF16(value) : F32ToFp8(type, value));
}

uint32_t BitsOfNumber(ElementType type, long double value) {
  auto near = static_cast<float>(value);
  // Of the two f32 around the value, the odd one is no tie in any narrower type.
  const bool is_even = BitCast<uint32_t>(near) % 2 == 0;
  if (type != ElementType::kF32 && is_even && std::isfinite(near) && near != value) {
    near = std::nexttoward(near, value);
  }
  return BitsOfFloat(type, near);
}

}  // namespace tpuvp
