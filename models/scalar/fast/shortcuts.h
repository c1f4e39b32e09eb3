#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "models/arch/isa/queues.h"
#include "models/kernel/cycle.h"
#include "models/kernel/fold.h"
#include "models/scalar/fast/twins/spreads.h"

// What the cores of a --fast run share with whoever runs them (docs/internals/fast.md).

namespace tpuvp {

// Why a run has to start again with fewer shortcuts.
struct Setback {
  AxisSet axes = 0;  // To unfold.
  bool stops_skipping = false;
  std::string cause;
  // Where it was met, unless the core is kThisCore.
  Peer core = kThisCore;
  uint64_t pc = 0;
};

// A core has come to the start or the end of a *trial*: a stretch that may be a period of a loop.
struct Milestone {
  enum class Kind : uint8_t { kBegin, kEnd, kAbandon };

  Cycle cycle = 0;  // In which to look at the cores. None has run past it yet.
  Kind kind = Kind::kBegin;
  // These three name the trial.
  Peer core = kThisCore;
  uint64_t signature = 0;
  int scale = 0;  // Trials of one scale have about the same length.
  uint64_t pc = 0;
  uint64_t region = 0;
};

struct Shortcuts {
  Shortcuts(const Fold& fold, bool skips_periods) : spreads(fold), skips_periods(skips_periods) {}

  // Ends the attempt. The kernel keeps only the text of what is thrown, so the cause stays here.
  [[noreturn]] void GiveUp(Setback why) {
    setback = std::move(why);
    throw std::exception();
  }

  Spreads spreads;
  const bool skips_periods;
  // The cores that look for loops.
  std::vector<Peer> leaders;
  std::function<void(const Milestone&)> on_milestone;
  // More than any core can be ahead of another.
  Cycle notice_cycles = 0;
  // No instruction starts in this cycle or later.
  Cycle horizon = kNever;

  // After either of these, the values that a timing-only run keeps cannot be trusted to steer.
  AxisSet values_differ_along = 0;
  bool has_skipped = false;

  std::optional<Setback> setback;
};

}  // namespace tpuvp
