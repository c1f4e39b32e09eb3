#include "models/ici/link_faults.h"

#include <algorithm>
#include <utility>

#include "models/kernel/draw.h"

namespace tpuvp {
namespace {

constexpr uint16_t kUnreachable = UINT16_MAX;
static_assert(kMaxChips < kUnreachable);

}  // namespace

std::unique_ptr<LinkFaults> LinkFaults::Of(const Place& place, const Topology& topology) {
  const FaultLedger* ledger = place.run->faults.get();
  if (ledger == nullptr) return nullptr;
  std::vector<FaultId> ids;
  for (const FaultId id : ledger->On(place.chip)) {
    if (IsLinkFault((*ledger)[id].kind)) ids.push_back(id);
  }
  return ids.empty() ? nullptr : std::make_unique<LinkFaults>(place, topology, std::move(ids));
}

LinkFaults::LinkFaults(const Place& place, const Topology& topology, std::vector<FaultId> ids)
    : ledger_(*place.run->faults), topology_(topology), chip_(place.chip), ids_(std::move(ids)) {}

LinkFaults::Onset LinkFaults::TakeNext() {
  const FaultId id = ids_[taken_++];
  const PlannedFault& fault = ledger_[id];
  const Direction direction = fault.chip == chip_ ? fault.direction : Opposite(fault.direction);
  State& state = states_[direction];
  if (fault.kind == FaultKind::kSlowLink) state.slow = id;
  if (fault.kind == FaultKind::kLossyLink) state.lossy = id;
  if (fault.kind == FaultKind::kDeadLink && !state.dead) state.dead = id;
  return {fault, direction};
}

void LinkFaults::OnSent(Direction direction, uint64_t retries, const Occasion& occasion) {
  const State& state = states_[direction];
  if (state.slow && ledger_[*state.slow].share < 1) {
    ledger_.Record(*state.slow, FaultEffect::kSlowed, occasion);
  }
  if (state.lossy) ledger_.Record(*state.lossy, FaultEffect::kRetried, occasion, retries);
}

std::vector<uint8_t> LinkFaults::Detour(Direction dead, int destination, const Occasion& occasion) {
  const Cycle now = occasion.cycle;
  if (hops_.empty() || ledger_.DeathsBy(now) != ledger_.DeathsBy(hops_cycle_)) {
    hops_ = HopsFrom(chip_, now);
    hops_cycle_ = now;
  }
  const bool is_reachable = hops_[destination] != kUnreachable;
  ledger_.Record(states_[dead].dead.value(),
                 is_reachable ? FaultEffect::kRerouted : FaultEffect::kIsolated, occasion);
  std::vector<uint8_t> path;
  if (!is_reachable) return path;

  // Back from the destination. Drawing among ties spreads the dead link's load over all of them.
  ++detours_;
  for (int at = destination; at != chip_;) {
    std::array<Direction, kDirections> nearer = {};
    size_t ties = 0;
    for (Direction back = 0; back < kDirections; ++back) {
      const std::optional<int> before = LivingNeighbour(at, back, now);
      if (before && hops_[*before] + 1 == hops_[at]) nearer[ties++] = back;
    }
    const Direction back = nearer[KeyedBits(chip_, detours_, at) % ties];
    path.push_back(Opposite(back));
    at = topology_.Neighbour(at, back).value();
  }
  return path;
}

int LinkFaults::IsolatedOf(int destination) const {
  const std::vector<uint16_t> far_hops = HopsFrom(destination, hops_cycle_);
  const auto lost = [](const std::vector<uint16_t>& hops) {
    return std::count(hops.begin(), hops.end(), kUnreachable);
  };
  return lost(hops_) > lost(far_hops) ? chip_ : destination;
}

std::optional<int> LinkFaults::LivingNeighbour(int chip, Direction direction, Cycle now) const {
  if (ledger_.IsDead(chip, direction, now)) return std::nullopt;
  return topology_.Neighbour(chip, direction);
}

std::vector<uint16_t> LinkFaults::HopsFrom(int chip, Cycle now) const {
  std::vector<uint16_t> hops(topology_.chip_count(), kUnreachable);
  hops[chip] = 0;
  std::vector<int> reached = {chip};
  for (size_t i = 0; i < reached.size(); ++i) {
    for (Direction direction = 0; direction < kDirections; ++direction) {
      const std::optional<int> next = LivingNeighbour(reached[i], direction, now);
      if (!next || hops[*next] != kUnreachable) continue;
      hops[*next] = hops[reached[i]] + 1;
      reached.push_back(*next);
    }
  }
  return hops;
}

}  // namespace tpuvp
