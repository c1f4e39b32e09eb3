#pragma once

#include <map>
#include <utility>
#include <vector>

#include "models/kernel/context.h"
#include "models/kernel/entry.h"
#include "models/kernel/fault_plan.h"

namespace tpuvp {

// A run's plan, which every block may read, and the effects that they report.
class FaultLedger {
 public:
  explicit FaultLedger(FaultPlan plan);

  const PlannedFault& operator[](FaultId id) const { return plan_[id]; }
  // In the order of cycles. A link's faults are on the chips at both of its ends.
  std::vector<FaultId> On(int chip) const;

  bool IsDead(int chip, int direction, Cycle now) const;
  // Changes whenever IsDead does.
  size_t DeathsBy(Cycle now) const;

  void Record(FaultId id, FaultEffect effect, const Occasion& occasion, uint64_t count = 1);
  const FaultEffects& effects() const { return effects_; }

 private:
  FaultPlan plan_;
  std::map<int, std::vector<FaultId>> by_chip_;
  std::map<std::pair<int, int>, Cycle> link_deaths_;  // By chip and direction.
  std::vector<Cycle> death_cycles_;
  FaultEffects effects_;
};

// Those of the place's core, in the order of cycles. A fault of the whole chip is on core 0.
std::vector<FaultId> FaultsAt(const Place& place, FaultKind kind);

// Of a command that is ending.
inline Occasion OccasionOf(const Command& command) {
  return {command.end_cycle, command.pc, command.region};
}

}  // namespace tpuvp
