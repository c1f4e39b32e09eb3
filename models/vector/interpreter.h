#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include "models/vector/vector_command.h"

namespace tpuvp {

class HostThreads;

// A NaN or an infinity in VMEM.
struct NonFinite {
  uint64_t address;
  uint32_t f32_bits;
};

// Wrong bits in one lane of one instruction's result.
struct LaneFlip {
  std::array<int64_t, kVectorAxes> origin;  // Of the vector, in the tile.
  size_t instruction;
  int64_t sublane;
  int64_t lane;
  uint32_t mask;

  bool operator<(const LaneFlip& other) const {
    return std::tie(origin, instruction) < std::tie(other.origin, other.instruction);
  }
};

// Runs a valid command. `vmem` is the byte at kVmemBase. If asked to watch, returns the first NaN
// or infinity that it stored. `flips` ascend, and are of active lanes.
std::optional<NonFinite> RunVectorCommand(const VectorConfig& unit, const VectorCommand& command,
                                          uint8_t* vmem, bool watch_non_finite = false,
                                          const std::vector<LaneFlip>& flips = {},
                                          HostThreads* threads = nullptr);

}  // namespace tpuvp
