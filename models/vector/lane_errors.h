#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "models/kernel/fault_ledger.h"
#include "models/vector/interpreter.h"

namespace tpuvp {

// The transient errors of one vector unit, and the sampled replay that catches some of them. What
// an error hits follows from the command's shape alone, so a timing-only run finds the same.
class LaneErrors {
 public:
  // `config` must outlive this.
  LaneErrors(const Place& place, const VectorConfig& config);

  bool AnyBefore(Cycle cycle) const {
    return taken_ < ids_.size() && (*ledger_)[ids_[taken_]].cycle < cycle;
  }
  // What the errors do to a command that is ending, in ascending order. Throws Fault if replay
  // detects one and is to halt.
  std::vector<LaneFlip> Strike(const Command& command, const VectorCommand& decoded);

 private:
  struct Hit {
    LaneFlip flip;
    uint64_t vector;  // Counted through the tile.
  };

  // None if the lane is doing no arithmetic.
  std::optional<Hit> Aim(const PlannedFault& fault, const Command& command,
                         const VectorCommand& decoded) const;

  FaultLedger* const ledger_;
  const VectorConfig& config_;
  const std::vector<FaultId> ids_;
  size_t taken_ = 0;
};

}  // namespace tpuvp
