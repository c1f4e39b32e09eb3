#pragma once

#include <cstdint>

// Random numbers that depend only on a seed and keys, so not on the order of calls.

namespace tpuvp {

constexpr uint64_t KeyedBits(uint64_t seed, uint64_t who, uint64_t what) {
  // The SplitMix64 finaliser.
  const auto mix = [](uint64_t bits) {
    bits += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  };
  return mix(mix(mix(seed) ^ who) ^ what);
}

// From 0 to just below 1.
constexpr double KeyedShare(uint64_t seed, uint64_t who, uint64_t what) {
  return static_cast<double>(KeyedBits(seed, who, what) >> 11) * 0x1p-53;
}

}  // namespace tpuvp
