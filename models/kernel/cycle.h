#pragma once

#include <cstdint>
#include <limits>

namespace tpuvp {

using Cycle = uint64_t;
inline constexpr Cycle kNever = std::numeric_limits<Cycle>::max();

// Converts between cycles and ticks of the kernel's time resolution. The period is rounded, so
// only cycles are reported, never kernel time.
class Clock {
 public:
  explicit Clock(double clock_mhz);

  Cycle CycleAt(uint64_t ticks) const { return ticks / period_ticks_; }
  // A cycle that kernel time cannot hold gives the last one that it can, and no run gets there.
  uint64_t TicksAt(Cycle cycle) const {
    return (cycle < last_cycle_ ? cycle : last_cycle_) * period_ticks_;
  }
  Cycle last_cycle() const { return last_cycle_; }

  // Rounded up.
  Cycle CyclesInNs(double ns) const;
  double BytesPerCycle(double gb_s) const { return gb_s * 1e3 / clock_mhz_; }

  // The kernel's current cycle. A block has it more cheaply in now().
  Cycle Now() const;

 private:
  double clock_mhz_;
  uint64_t period_ticks_;
  Cycle last_cycle_;
};

}  // namespace tpuvp
