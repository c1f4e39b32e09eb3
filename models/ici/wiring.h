#pragma once

#include <memory>
#include <vector>

#include "models/ici/router.h"

namespace tpuvp {

// What crosses a cut between two chips in one direction, each with the cycle in which it arrives.
struct CutTraffic {
  int from_chip = 0;
  int to_chip = 0;
  std::vector<std::pair<Cycle, BoxedPacket>> packets;
  std::vector<std::pair<Cycle, LinkCredit>> credits;

  Cycle first_cycle() const {
    return std::min(packets.empty() ? kNever : packets.front().first,
                    credits.empty() ? kNever : credits.front().first);
  }
};

// Stands in for a neighbour that another kernel simulates. It holds what the near router sends,
// for someone to carry across within a link's latency.
class Cut final : public Block {
 public:
  Target<BoxedPacket, LinkCredit> from_near{"from_near", *this};
  Initiator<BoxedPacket, LinkCredit> to_near{"to_near", *this};

  Cut(const sc_core::sc_module_name& name, const Place& near, int far_chip);

  int far_chip() const { return far_chip_; }
  // In the order of arrival.
  CutTraffic TakeOutgoing();
  void Deliver(CutTraffic incoming);

 private:
  Cycle Step(Cycle /*now*/) override { return kNever; }

  int far_chip_;
};

// Binds the links between the routers of successive simulated chips. Links to any other chip end at
// the cuts that this returns, in the order of their near and then their far chips.
std::vector<std::unique_ptr<Cut>> ConnectRouters(const std::vector<Router*>& routers);

}  // namespace tpuvp
