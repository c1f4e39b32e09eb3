#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "models/arch/chip/chip_config.h"
#include "models/arch/isa/footprint.h"
#include "models/kernel/energy.h"
#include "models/kernel/observer.h"

namespace tpuvp {

// An amount over time, in windows that double in length as the run grows.
class WindowedSum {
 public:
  // Spreads the amount evenly from `start` to `end`.
  void Add(double amount, Cycle start, Cycle end);
  // Makes the windows as long as a run of so many cycles needs them.
  void Cover(Cycle end);
  // Moves what exceeds this rate, in a run of so many cycles, to the windows before it.
  void Limit(double per_cycle, Cycle end);

  Cycle window_cycles() const { return window_cycles_; }
  const std::vector<double>& windows() const { return windows_; }

 private:
  Cycle window_cycles_ = 16;
  std::vector<double> windows_;
};

// The mean of some level in each window of a run.
struct Series {
  int chip = 0;
  std::string_view name;
  std::string_view unit;
  Cycle window_cycles = 0;
  std::vector<double> values;
};

// Follows the bandwidth, VMEM use and power of some chips.
class ChipMeters final : public Observer {
 public:
  ChipMeters(const ChipConfig& chip, const std::vector<int>& chips);

  // Those that were ever above zero.
  std::vector<Series> Finish(Cycle end);

  void OnEnd(const Entry& entry, Cycle cycle) override;
  void OnLinkBusy(int chip, int direction, uint32_t bytes, Cycle start, Cycle end) override;

 private:
  struct Meters {
    WindowedSum hbm_bytes;
    WindowedSum link_bytes;
    WindowedSum vmem_byte_cycles;
    WindowedSum picojoules;
    // Of the last copy of each core and queue to use HBM.
    std::map<std::pair<Peer, QueueId>, Cycle> hbm_end_cycles;
    // By core and page of VMEM: the cycle up to which it has been counted as in use.
    std::vector<std::vector<Cycle>> used_until;
  };

  // Null if the core's chip is not followed.
  Meters* MetersOf(Peer core);
  static void UseHbm(const Command& command, Meters& meters);
  void UseVmem(const Command& command, const Footprint& footprint);

  const ChipConfig& chip_;
  EnergyPrices prices_;
  std::map<int, Meters> meters_;
  std::vector<Footprint> footprints_;
};

}  // namespace tpuvp
