#pragma once

#include <cstdint>
#include <cstring>

#include "models/arch/numerics/number_formats.h"

// Branch-free pieces of the MXU's and the vector unit's arithmetic, which inline into loops that
// vectorise.

namespace tpuvp {

inline constexpr uint32_t kSignBit = 0x80000000;
inline constexpr uint32_t kInfinityBits = 0x7f800000;

constexpr bool IsFiniteF32(uint32_t bits) { return (bits & kInfinityBits) != kInfinityBits; }

// At any alignment.
template <typename T>
T ReadAs(const uint8_t* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

}  // namespace tpuvp
