#include "platform/analysis/checks/byte_overlap.h"

#include <algorithm>
#include <numeric>

namespace tpuvp {
namespace {

// The inner `rank` axes of a set, moved to `address`.
struct Part {
  const ByteSet* set;
  int rank;
  int64_t address;
  int64_t span;

  int64_t end() const { return address + span; }
  int64_t stride() const { return rank == 0 ? 0 : set->axes[rank - 1].stride; }
  int64_t count() const { return set->axes[rank - 1].count; }
  // Position `index` of the outermost axis.
  Part At(int64_t index) const {
    return {set, rank - 1, address + index * stride(), span - (count() - 1) * stride()};
  }
};

Part Whole(const ByteSet& set) {
  return {&set, set.rank, static_cast<int64_t>(set.address),
          static_cast<int64_t>(set.end() - set.address)};
}

int64_t FloorDiv(int64_t dividend, int64_t divisor) {
  return dividend / divisor - (dividend % divisor < 0 ? 1 : 0);
}

std::optional<ByteRange> Overlap(const Part& a, const Part& b, int64_t& steps_left) {
  if (a.end() <= b.address || b.end() <= a.address) return std::nullopt;
  if (a.stride() < b.stride()) return Overlap(b, a, steps_left);
  if (a.rank == 0) {
    return ByteRange{static_cast<uint64_t>(std::max(a.address, b.address)),
                     static_cast<uint64_t>(std::min(a.end(), b.end()))};
  }

  // With equal strides, only the difference of the two positions matters.
  const bool alike = a.stride() == b.stride();
  const Part other = alike ? b.At(0) : b;
  const int64_t first =
      std::max(FloorDiv(other.address - a.At(0).end(), a.stride()) + 1, alike ? 1 - b.count() : 0);
  const int64_t last = std::min(FloorDiv(other.end() - 1 - a.address, a.stride()), a.count() - 1);
  for (int64_t i = first; i <= last; ++i) {
    if (--steps_left < 0) throw OverlapUndecided();
    const auto found =
        i < 0 ? Overlap(a.At(0), b.At(-i), steps_left) : Overlap(a.At(i), other, steps_left);
    if (found) return found;
  }
  return std::nullopt;
}

// Whether the runs fall in different places between the multiples of all strides' common divisor.
bool Interleave(const ByteSet& a, const ByteSet& b) {
  uint64_t period = 0;
  for (const ByteSet* set : {&a, &b}) {
    for (int axis = 0; axis < set->rank; ++axis) period = std::gcd(period, set->axes[axis].stride);
  }
  if (period == 0) return false;
  const uint64_t gap = (b.address % period + period - a.address % period) % period;
  return gap >= a.run_bytes && period - gap >= b.run_bytes;
}

}  // namespace

std::optional<ByteRange> FindOverlap(const ByteSet& a, const ByteSet& b, int64_t max_rows) {
  if (Interleave(a, b)) return std::nullopt;
  return Overlap(Whole(a), Whole(b), max_rows);
}

uint64_t WidthModulo(const ByteSet& bytes, uint64_t pitch) {
  uint64_t width = bytes.run_bytes;
  for (int axis = 0; axis < bytes.rank; ++axis) {
    width += (bytes.axes[axis].count - 1) * (bytes.axes[axis].stride % pitch);
  }
  return width;
}

}  // namespace tpuvp
