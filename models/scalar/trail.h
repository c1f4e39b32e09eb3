#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "models/kernel/cycle.h"

namespace tpuvp {

// A scalar core's counters at points of its recent past, so that a run which fails behind the core
// can leave out what it did ahead. The points follow from the program alone, and not from the
// quantum: every TPU instruction, and the first jump in each stretch of kStretchCycles.
class Trail {
 public:
  struct Point {
    Cycle cycle = 0;
    uint64_t instructions = 0;
    uint64_t waits = 0;
    uint64_t signals = 0;
  };

  void Note(const Point& point) { points_.push_back(point); }
  void NoteJump(Cycle cycle, uint64_t instructions) {
    if (__builtin_expect(cycle >= stretch_end_, 0)) BeginStretch(cycle, instructions);
  }

  Cycle stretch_end() const { return stretch_end_; }
  // To how it was in that cycle.
  void TakeBackTo(Cycle cycle, Cycle stretch_end) {
    points_.erase(LastUpTo(cycle) + 1, points_.end());
    stretch_end_ = stretch_end;
  }

  // The last point up to this cycle.
  const Point& At(Cycle cycle) const { return *LastUpTo(cycle); }
  // No earlier cycle will be asked for.
  void ForgetBefore(Cycle cycle) {
    if (points_.size() < tidy_size_) return;
    points_.erase(points_.begin(), LastUpTo(cycle));
    tidy_size_ = 2 * points_.size() + kSparePoints;
  }

 private:
  static constexpr Cycle kStretchCycles = 256;
  static constexpr size_t kSparePoints = 16;

  [[gnu::noinline]] void BeginStretch(Cycle cycle, uint64_t instructions) {
    stretch_end_ = cycle - cycle % kStretchCycles + kStretchCycles;
    Note({cycle, instructions, points_.back().waits, points_.back().signals});
  }

  std::vector<Point>::const_iterator LastUpTo(Cycle cycle) const {
    const auto is_reached = [cycle](const Point& point) { return point.cycle <= cycle; };
    return std::partition_point(points_.begin() + 1, points_.end(), is_reached) - 1;
  }

  std::vector<Point> points_ = {Point{}};
  Cycle stretch_end_ = 0;
  size_t tidy_size_ = kSparePoints;
};

}  // namespace tpuvp
