#include "models/arch/number_formats.h"

#include <cmath>

namespace tpuvp {
namespace {

constexpr uint32_t kF16ExponentOffset = (127 - 15) << 23;
constexpr int kDroppedBits = 13;
constexpr uint16_t kF16Infinity = 0x7c00;
constexpr uint16_t kF16SmallestNormal = 0x0400;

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

}  // namespace tpuvp
