#include "models/kernel/fault_ledger.h"

#include <algorithm>
#include <tuple>

#include "models/arch/chip/topology.h"

namespace tpuvp {

EffectTally& EffectTally::operator+=(const EffectTally& other) {
  count += other.count;
  first = std::min(first, other.first, [](const Occasion& a, const Occasion& b) {
    return std::tie(a.cycle, a.pc, a.region) < std::tie(b.cycle, b.pc, b.region);
  });
  return *this;
}

FaultLedger::FaultLedger(FaultPlan plan) : plan_(std::move(plan)) {
  for (FaultId id = 0; id < plan_.size(); ++id) {
    const PlannedFault& fault = plan_[id];
    by_chip_[fault.chip].push_back(id);
    if (IsLinkFault(fault.kind)) by_chip_[fault.far_chip].push_back(id);
    if (fault.kind != FaultKind::kDeadLink) continue;
    link_deaths_.try_emplace({fault.chip, fault.direction}, fault.cycle);
    link_deaths_.try_emplace({fault.far_chip, Opposite(fault.direction)}, fault.cycle);
    death_cycles_.push_back(fault.cycle);
  }
}

std::vector<FaultId> FaultLedger::On(int chip) const {
  const auto found = by_chip_.find(chip);
  return found == by_chip_.end() ? std::vector<FaultId>() : found->second;
}

bool FaultLedger::IsDead(int chip, int direction, Cycle now) const {
  const auto death = link_deaths_.find({chip, direction});
  return death != link_deaths_.end() && death->second <= now;
}

size_t FaultLedger::DeathsBy(Cycle now) const {
  return std::upper_bound(death_cycles_.begin(), death_cycles_.end(), now) - death_cycles_.begin();
}

void FaultLedger::Record(FaultId id, FaultEffect effect, const Occasion& occasion, uint64_t count) {
  if (count > 0) effects_[{id, effect}] += {count, occasion};
}

std::vector<FaultId> FaultsAt(const Place& place, FaultKind kind) {
  std::vector<FaultId> ids;
  const FaultLedger* ledger = place.run->faults.get();
  if (ledger == nullptr) return ids;
  for (const FaultId id : ledger->On(place.chip)) {
    if ((*ledger)[id].kind == kind && (*ledger)[id].core == place.core) ids.push_back(id);
  }
  return ids;
}

}  // namespace tpuvp
