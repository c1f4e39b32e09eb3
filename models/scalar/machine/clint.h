#pragma once

#include <cstdint>
#include <optional>

#include "models/kernel/cycle.h"

namespace tpuvp {

// A core's own timer and software interrupt. It answers as hart 0 and as the core's mhartid, so
// that firmware finds it either way. Time is a function of the cycle, so it needs no events.
class Clint {
 public:
  // The timer is never due after `last_cycle`.
  Clint(double clock_mhz, uint64_t hart_id, Cycle launch_cycle, Cycle last_cycle)
      : clock_mhz_(clock_mhz),
        hart_id_(hart_id),
        launch_cycle_(launch_cycle),
        last_cycle_(last_cycle) {}

  static bool Spans(uint64_t address);
  // Nothing unless the access is to a register, or to half of one with 64 bits.
  std::optional<uint64_t> Read(uint64_t address, uint64_t bytes, Cycle cycle) const;
  // Takes what Read does.
  void Write(uint64_t address, uint64_t bytes, uint64_t value, Cycle cycle);

  uint64_t NanosecondsAt(Cycle cycle) const;
  uint64_t TimeAt(Cycle cycle) const { return NanosecondsAt(cycle) + time_offset_; }
  // As bits of mip.
  uint64_t PendingAt(Cycle cycle) const;
  // From which the timer's interrupt is pending.
  Cycle due_cycle() const { return due_cycle_; }

 private:
  enum class Register : uint8_t { kNone, kMsip, kMtimecmp, kMtime };

  Register RegisterAt(uint64_t address, uint64_t bytes) const;
  Cycle FindDueCycle(Cycle now) const;

  double clock_mhz_;
  uint64_t hart_id_;
  Cycle launch_cycle_;
  Cycle last_cycle_;
  uint64_t time_offset_ = 0;
  uint64_t mtimecmp_ = 0;
  Cycle due_cycle_ = 0;
  bool msip_ = false;
};

}  // namespace tpuvp
