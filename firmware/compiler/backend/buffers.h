#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "firmware/compiler/backend/live_ranges.h"
#include "firmware/compiler/ir/tile/tile_ir.h"

namespace tpuvp::compiler {

// By MemorySpace.
using BytesBySpace = std::array<int64_t, std::size(kMemoryWindows)>;

struct Shortage {
  MemorySpace space;
  int64_t needed_bytes;
};

// Gives every buffer its offset, so that two share memory only if they are never live together.
// Constants come first in their space, in order. What the host gives is never overwritten by
// another buffer.
std::optional<Shortage> PlaceBuffers(Program& program, const BytesBySpace& capacity);

// By buffer: the steps, which are kernels and commands outside any, over which it is in use.
std::vector<LiveRange> UsesOfBuffers(const Program& program);

}  // namespace tpuvp::compiler
