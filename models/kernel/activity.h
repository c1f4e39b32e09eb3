#pragma once

#include <utility>

#include "models/kernel/counters.h"
#include "traces/probe.h"

namespace tpuvp {

enum class Activity : uint8_t { kIdle, kBusy, kStalled };

// Splits a queue's time into busy, stalled and idle, and shows it as the probe `state`.
class ActivityMeter {
 public:
  explicit ActivityMeter(TraceScope scope);

  // Cycles must not fall from one call to the next.
  void Enter(Activity activity, Cycle cycle) {
    if (activity == activity_) return;
    Close(cycle);
    activity_ = activity;
    probe_.Set(cycle, activity);
  }
  // Puts the stalled cycles that have no reason yet down to this one, and gives their number.
  Cycle Blame(StallReason reason, Cycle cycle) {
    Close(cycle);
    stall_cycles_[static_cast<size_t>(reason)] += unblamed_cycles_;
    return std::exchange(unblamed_cycles_, 0);
  }

  // Idle at cycle 0, with nothing counted.
  void Restart();

  // Fills in the cycles of a run that ended at `end`.
  void Read(Cycle end, QueueCounters& counters) const;

 private:
  void Close(Cycle cycle) {
    const Cycle cycles = cycle - since_;
    if (activity_ == Activity::kStalled) unblamed_cycles_ += cycles;
    if (activity_ == Activity::kBusy) busy_cycles_ += cycles;
    if (activity_ == Activity::kIdle) idle_cycles_ += cycles;
    since_ = cycle;
  }

  Activity activity_ = Activity::kIdle;
  Cycle since_ = 0;
  Cycle busy_cycles_ = 0;
  Cycle idle_cycles_ = 0;
  Cycle unblamed_cycles_ = 0;
  decltype(QueueCounters::stall_cycles) stall_cycles_{};
  StateProbe probe_;
};

}  // namespace tpuvp
