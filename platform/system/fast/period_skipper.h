#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "platform/system/fast/pose.h"
#include "platform/system/local_pod.h"

namespace tpuvp {

// Drops whole periods from loops that have settled, and adds what one period was seen to take for
// each. The kernel never learns of them: to it the loops are just shorter.
class PeriodSkipper {
 public:
  PeriodSkipper(LocalPod& pod, RunContext& run, Shortcuts& shortcuts, Cycle cycle_limit);

  // As Pod::Advance, though it may skip instead.
  PodOutput Advance();
  // The cycle of the whole run that one of the kernel's stands for.
  Cycle WholeCycle(Cycle cycle) const;
  // As Pod::OutcomeAt, with all that was skipped.
  Outcome OutcomeAt(Cycle end);
  // The longest first.
  std::vector<SkippedLoop> Loops(const ProgramImage& program) const;

 private:
  struct Mark {
    std::vector<CorePose> poses;
    Outcome counters;  // With all that was skipped before.
    double picojoules = 0;
  };
  struct Trial {
    Milestone start;
    Mark mark;
  };
  // A period that has been seen once, and that the cores are about to repeat.
  struct Period {
    Milestone start;
    std::vector<CoreStride> strides;
    Outcome counters;
    double picojoules = 0;
  };

  Mark MarkAt(Cycle now);
  void Pass(const Milestone& milestone);
  std::optional<Period> PeriodSince(const Trial& trial, Cycle now);
  void ChargeWaitingChips(Period& period) const;
  void SkipSome();
  bool SkipOne(const Period& period, uint64_t already_skipped);
  void Account(const Period& period, uint64_t count);

  LocalPod& pod_;
  RunContext& run_;
  Shortcuts& shortcuts_;
  const Cycle cycle_limit_;
  std::multimap<Cycle, Milestone> milestones_;
  std::map<int, std::deque<Trial>> trials_;  // By scale.
  std::optional<Period> period_;
  Cycle paused_cycle_ = 0;

  Outcome skipped_;
  // By the kernel's cycle: all the cycles skipped up to its end.
  std::map<Cycle, Cycle> skipped_by_;
  // By core and pc.
  std::map<std::pair<Peer, uint64_t>, SkippedLoop> loops_;
};

}  // namespace tpuvp
