#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "models/kernel/cycle.h"

// The hardware faults of a run, and what became of them (docs/reference/faults.md). All of it is
// plain data.

namespace tpuvp {

enum class FaultKind : uint8_t {
  kStuckCell,
  kLaneError,
  kHbmFlip,
  kSlowLink,
  kLossyLink,
  kDeadLink,
};
inline constexpr std::string_view kFaultKindNames[] = {"stuck_cell", "lane_error", "hbm_flip",
                                                       "slow_link",  "lossy_link", "dead_link"};
constexpr bool IsLinkFault(FaultKind kind) { return kind >= FaultKind::kSlowLink; }

// Each kind uses some of the fields.
struct PlannedFault {
  FaultKind kind = FaultKind::kStuckCell;
  Cycle cycle = 0;
  uint64_t seed = 0;  // For what can be drawn only during the run.
  int chip = 0;
  int core = 0;
  int mxu = 0;
  int row = 0;  // Of a cell, or a sublane.
  int col = 0;  // Of a cell, or a lane.
  int bit = 0;
  int value = 0;  // That the bit is stuck at.
  uint64_t address = 0;
  std::string element;  // At that address, such as "w[1, 2]", if the scenario named a tensor.
  int direction = 0;    // A Direction of topology.h, from `chip` to `far_chip`.
  int far_chip = 0;
  double share =
      0;  // Of its rate that a slow link keeps, or of its packets that a lossy one loses.
};

// In the order of cycles. A FaultId is a position in it.
using FaultPlan = std::vector<PlannedFault>;
using FaultId = uint32_t;

enum class FaultEffect : uint8_t {
  kExercised,
  kCorrupted,
  kLocated,
  kRepaired,
  kDetected,
  kCorrected,
  kUncorrectable,
  kOverwritten,
  kSlowed,
  kRetried,
  kRerouted,
  kIsolated,
};
inline constexpr std::string_view kFaultEffectNames[] = {
    "exercised",     "corrupted",   "located", "repaired", "detected", "corrected",
    "uncorrectable", "overwritten", "slowed",  "retried",  "rerouted", "isolated"};

// When a fault had an effect, and on what.
struct Occasion {
  Cycle cycle = kNever;
  uint64_t pc = 0;      // Of the instruction behind the command; 0 if there was none.
  uint64_t region = 0;  // 0 if unknown.
};

// A sum and a minimum, so the order of updates cannot matter.
struct EffectTally {
  uint64_t count = 0;
  Occasion first;

  EffectTally& operator+=(const EffectTally& other);
};

using FaultEffects = std::map<std::pair<FaultId, FaultEffect>, EffectTally>;

}  // namespace tpuvp
