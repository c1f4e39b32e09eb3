#pragma once

#include <cstdint>
#include <cstring>

namespace tpuvp {

__extension__ using WideProduct = unsigned __int128;

// A quick 64-bit hash of a list of words. No multiplication waits for another.
class Digest {
 public:
  Digest& Add(uint64_t word) {
    key_ += kGoldenRatio;
    const WideProduct product = WideProduct{word ^ key_} * kMultiplier;
    sum_ += static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
    return *this;
  }
  Digest& AddBytes(const uint8_t* data, size_t bytes) {
    uint64_t word = 0;
    for (; bytes >= sizeof word; data += sizeof word, bytes -= sizeof word) {
      std::memcpy(&word, data, sizeof word);
      Add(word);
    }
    for (; bytes > 0; --bytes) Add(*data++);
    return *this;
  }
  uint64_t value() const { return sum_; }

 private:
  static constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  static constexpr uint64_t kMultiplier = 0xbf58476d1ce4e5b9;

  uint64_t key_ = 0;
  uint64_t sum_ = 0;
};

}  // namespace tpuvp
