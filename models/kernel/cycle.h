#pragma once

#include <cstdint>
#include <limits>

namespace tpuvp {

using Cycle = uint64_t;
inline constexpr Cycle kNever = std::numeric_limits<Cycle>::max();

// Converts between a job's cycles and ticks of the kernel's time resolution. The period is rounded,
// so only cycles are reported, never kernel time.
class Clock {
 public:
  explicit Clock(double clock_mhz);

  Cycle CycleAt(uint64_t ticks) const { return (ticks - origin_ticks_) / period_ticks_; }
  // A cycle that kernel time cannot hold gives the last one that it can, and no run gets there.
  uint64_t TicksAt(Cycle cycle) const {
    return origin_ticks_ + (cycle < last_cycle_ ? cycle : last_cycle_) * period_ticks_;
  }
  uint64_t period_ticks() const { return period_ticks_; }
  Cycle last_cycle() const { return last_cycle_; }

  // Rounded up.
  Cycle CyclesInNs(double ns) const;
  double BytesPerCycle(double gb_s) const { return gb_s * 1e3 / clock_mhz_; }

  // The kernel's current cycle. A block has it more cheaply in now().
  Cycle Now() const;
  // Makes that cycle 0. Every block must then be told, by Block::BeginJob.
  void Restart() { origin_ticks_ = TicksAt(Now()); }

 private:
  double clock_mhz_;
  uint64_t period_ticks_;
  Cycle last_cycle_;
  uint64_t origin_ticks_ = 0;
};

// The number that a cycle has once the clock restarts in the cycle `origin`. The past is all 0.
constexpr Cycle Renumbered(Cycle cycle, Cycle origin) {
  if (cycle == kNever) return kNever;
  return cycle > origin ? cycle - origin : 0;
}

}  // namespace tpuvp
