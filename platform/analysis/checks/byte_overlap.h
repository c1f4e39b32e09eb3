#pragma once

#include <cstdint>
#include <exception>
#include <optional>

#include "models/arch/isa/footprint.h"

namespace tpuvp {

struct ByteRange {
  uint64_t begin = 0;
  uint64_t end = 0;
};

// Two sets have so many rows, at such unrelated strides, that comparing them would seem a hang.
class OverlapUndecided : public std::exception {};

// A run of bytes that both sets have. Tiles of one array take constant time, and other sets time
// linear in their rows. Throws OverlapUndecided after `max_rows` of them.
std::optional<ByteRange> FindOverlap(const ByteSet& a, const ByteSet& b,
                                     int64_t max_rows = int64_t{1} << 28);

// Modulo `pitch`, all the bytes lie within this many of the set's address.
uint64_t WidthModulo(const ByteSet& bytes, uint64_t pitch);

}  // namespace tpuvp
