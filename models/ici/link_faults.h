#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "models/arch/chip/topology.h"
#include "models/kernel/fault_ledger.h"

namespace tpuvp {

// The faults of one chip's links, and the ways round dead ones. It needs no kernel.
class LinkFaults {
 public:
  struct Onset {
    const PlannedFault& fault;
    Direction direction;  // From this chip.
  };

  // Null if the chip's links have none. `topology` must outlive it.
  static std::unique_ptr<LinkFaults> Of(const Place& place, const Topology& topology);
  LinkFaults(const Place& place, const Topology& topology, std::vector<FaultId> ids);

  // Of the first fault that has not been taken.
  Cycle next_cycle() const { return taken_ < ids_.size() ? ledger_[ids_[taken_]].cycle : kNever; }
  Onset TakeNext();

  bool IsDead(Direction direction) const { return states_[direction].dead.has_value(); }
  void OnSent(Direction direction, uint64_t retries, const Occasion& occasion);

  // A shortest path over the links that are alive, last hop first, for a packet that was about to
  // take a dead one. Empty if there is none.
  std::vector<uint8_t> Detour(Direction dead, int destination, const Occasion& occasion);
  // After Detour has found none: this chip or that one, whichever can reach fewer.
  int IsolatedOf(int destination) const;

 private:
  struct State {
    std::optional<FaultId> slow;
    std::optional<FaultId> lossy;
    std::optional<FaultId> dead;
  };

  std::optional<int> LivingNeighbour(int chip, Direction direction, Cycle now) const;
  std::vector<uint16_t> HopsFrom(int chip, Cycle now) const;

  FaultLedger& ledger_;
  const Topology& topology_;
  const int chip_;
  const std::vector<FaultId> ids_;
  size_t taken_ = 0;
  std::array<State, kDirections> states_;

  // From this chip to each, as they were in `hops_cycle_`.
  std::vector<uint16_t> hops_;
  Cycle hops_cycle_ = 0;
  uint64_t detours_ = 0;
};

}  // namespace tpuvp
