#pragma once

#include <cstdint>
#include <optional>

#include "models/arch/isa/footprint.h"

namespace tpuvp {

struct ByteRange {
  uint64_t begin = 0;
  uint64_t end = 0;
};

// A run of bytes that both sets have. Tiles of one array take constant time, and other sets time
// linear in their rows. It gives up, finding nothing, after a few million rows.
std::optional<ByteRange> FindOverlap(const ByteSet& a, const ByteSet& b);

}  // namespace tpuvp
