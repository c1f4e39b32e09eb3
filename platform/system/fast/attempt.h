#pragma once

#include <optional>
#include <vector>

#include "platform/system/fast/period_skipper.h"

namespace tpuvp {

struct HostWrite {
  int chip = 0;
  int core = 0;
  uint64_t address = 0;
  std::vector<uint8_t> bytes;
};

// The shortcuts that nothing has ruled out yet.
struct ShortcutPlan {
  AxisSet axes = 0;
  bool skips_periods = false;
  AxisSet values_differ_along = 0;

  bool empty() const { return axes == 0 && !skips_periods; }
};

// How far an attempt has come. It is over once it has a setback or an outcome.
struct AttemptNews {
  Cycle now = 0;
  std::optional<Setback> setback;
  // Of the simulated chips.
  std::optional<Outcome> outcome;
  std::vector<ConsoleWrite> console;
};

// One try at a run with a plan's shortcuts. It takes over the process's kernel.
class Attempt {
 public:
  Attempt(const PodSetup& setup, const ShortcutPlan& plan, const std::vector<HostWrite>& writes);

  // Goes on for a short while.
  AttemptNews Advance();
  // Ends it where it is.
  AttemptNews Finish();

 private:
  PodSetup Prepared(const PodSetup& setup, const ShortcutPlan& plan);
  Setback Hopeless(std::string cause) const;
  std::optional<Setback> DoubtAbout(const Outcome& outcome) const;

  RunContext& run_;
  const ProgramImage& program_;
  const Cycle cycle_limit_;
  SystemSettings settings_;
  Shortcuts shortcuts_;
  LocalPod pod_;
  PeriodSkipper skipper_;
  std::vector<ConsoleWrite> console_;
};

}  // namespace tpuvp
