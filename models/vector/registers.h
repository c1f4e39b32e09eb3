#pragma once

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "models/arch/isa/vector_isa.h"
#include "support/arithmetic.h"

namespace tpuvp {

// The lanes of one command's registers and constants. Each gets its place, and its first value,
// when the program first names it, so a command pays only for what it uses.
class Registers {
 public:
  // An instruction has at most one constant.
  Registers(int64_t lanes, int64_t instructions)
      : lanes_(lanes),
        pitch_(RoundUp(lanes, kLanesInCacheLine) + kLanesInCacheLine),
        storage_(hwy::AllocateAligned<uint32_t>((kVectorRegisters + 1 + instructions) * pitch_)),
        free_(storage_.get()) {}

  uint32_t* Register(int number) {
    if (registers_[number] == nullptr) registers_[number] = Take(0);
    return registers_[number];
  }

  const uint32_t* Constant(uint32_t value) {
    for (const uint32_t* constant : constants_) {
      if (constant[0] == value) return constant;
    }
    return constants_.emplace_back(Take(value));
  }

  // Once.
  uint32_t* Scratch() { return Take(0); }

 private:
  // A line of padding keeps the same lane of every register out of one cache set.
  static constexpr int64_t kLanesInCacheLine = 16;

  uint32_t* Take(uint32_t value) {
    std::fill_n(free_, lanes_, value);
    free_ += pitch_;
    return free_ - pitch_;
  }

  const int64_t lanes_;
  const int64_t pitch_;
  const hwy::AlignedFreeUniquePtr<uint32_t[]> storage_;
  uint32_t* free_;
  std::array<uint32_t*, kVectorRegisters> registers_{};
  std::vector<const uint32_t*> constants_;
};

}  // namespace tpuvp
