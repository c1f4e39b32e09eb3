#pragma once

#include <array>
#include <cstdint>
#include <map>

#include "models/arch/isa/footprint.h"

namespace tpuvp {

// The few bytes of a memory whose values a timing-only run has. Addresses are as a core sees them.
class KnownBytes {
 public:
  bool empty() const { return lines_.empty(); }
  // It may also say yes for one that lies near the range.
  bool AnyNear(uint64_t first, uint64_t end) const;
  bool HasAny(uint64_t address, uint64_t bytes) const;
  bool HasAll(const ByteSet& set) const;

  // Gives 0 for a byte that is not known.
  void Read(uint64_t address, uint8_t* data, uint64_t bytes) const;
  // Gives 1 for a byte that is known, and otherwise 0.
  void ReadMarks(uint64_t address, uint8_t* marks, uint64_t bytes) const;
  // Once it holds about `most_bytes`, those that would need more room stay unknown.
  void Write(uint64_t address, const uint8_t* data, uint64_t bytes,
             uint64_t most_bytes = UINT64_MAX);
  void Forget(const ByteSet& set);
  void Flip(uint64_t address, uint8_t mask);

 private:
  static constexpr uint64_t kLineBytes = 64;

  struct Line {
    std::array<uint8_t, kLineBytes> bytes{};
    uint64_t known = 0;  // A bit for each byte, and never none.
  };
  // The part of a range that lies in one line.
  struct Piece;

  template <typename Visit>
  static void ForEachPiece(uint64_t address, uint64_t bytes, Visit visit);
  void ForgetRun(uint64_t address, uint64_t bytes);

  std::map<uint64_t, Line> lines_;  // By address / kLineBytes.
};

// Calls visit(address) for each run of a set, until it returns false. Returns whether none did.
template <typename Visit>
bool ForEachRunOf(const ByteSet& set, Visit visit) {
  std::array<uint64_t, ByteSet::kMaxAxes> position{};
  for (uint64_t address = set.address; visit(address);) {
    int axis = 0;
    for (; axis < set.rank && ++position[axis] == set.axes[axis].count; ++axis) {
      address -= (set.axes[axis].count - 1) * set.axes[axis].stride;
      position[axis] = 0;
    }
    if (axis == set.rank) return true;
    address += set.axes[axis].stride;
  }
  return false;
}

}  // namespace tpuvp
