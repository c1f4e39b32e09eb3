#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "models/kernel/working_set.h"

namespace tpuvp {

using PortId = uint8_t;
inline constexpr int kMaxPorts = 16;

// How long a transfer would hold each of its ports, if that port were all it needed.
class PortDemands {
 public:
  struct Demand {
    PortId port;
    double cycles;
  };

  void Add(PortId port, double cycles);
  PortDemands Scaled(double factor) const;
  // The ports work side by side, so the slowest sets the time.
  double SoloCycles() const;

  const Demand* begin() const { return demands_.data(); }
  const Demand* end() const { return begin() + size_; }

 private:
  // A source, a destination, the address generator and the link between cores.
  std::array<Demand, 4> demands_{};
  int size_ = 0;
};

// Divides ports among the transfers that are under way, max-min fairly: all speed up together, each
// measured against the speed it would have alone, and each stops when one of its ports is full.
//
// Speeds change only on whole cycles. Transfers are visited by rank and the arithmetic is plain
// IEEE 754, so neither the host nor the order of one cycle's calls can change a result.
class BandwidthShares {
 public:
  // `rank` names the transfer. It takes at least a cycle. First remove those that have ended.
  void Add(uint64_t cycle, uint64_t rank, const PortDemands& demands);
  // Removes the transfers that end by this cycle, and appends their ranks.
  void RemoveEnded(uint64_t cycle, std::vector<uint64_t>& ranks);

  // Cycles count from `origin` from now on.
  void Renumber(uint64_t origin) {
    cycle_ -= origin;  // Only differences from it matter, so it may wrap.
    planned_ = false;
  }

  bool empty() const { return transfers_.empty(); }
  // Unless a transfer is added before then.
  uint64_t NextEndCycle();
  // The share of a port's time that is in use, from 0 to 1.
  double Load(PortId port);
  void ListMemory(WorkingSet& set) const { set.AddElements(transfers_); }

 private:
  struct Transfer {
    uint64_t rank;
    PortDemands load;  // At full speed, as shares of each port's time.
    double solo_cycles_left;
    double speed = 0;
    uint64_t end_cycle = 0;
  };

  void AdvanceTo(uint64_t cycle);
  void Plan();
  void ShareOut();

  std::vector<Transfer> transfers_;  // By rank.
  uint64_t cycle_ = 0;
  uint64_t next_end_cycle_ = 0;
  bool planned_ = false;
};

}  // namespace tpuvp
