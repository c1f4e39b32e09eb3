#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "models/host/host_signal.h"
#include "models/kernel/counters.h"
#include "models/kernel/energy.h"
#include "models/kernel/failure.h"
#include "models/kernel/fault_plan.h"

namespace tpuvp {

struct CoreOutcome {
  // When the core had made its exit call and its queues had emptied.
  std::optional<Cycle> exit_cycle;
  int64_t exit_status = 0;
  uint64_t instructions = 0;
  // The scalar core, the vector unit, the MXUs and the DMA queues, in that order.
  std::vector<QueueCounters> queues;
};

// The sending end of a link.
struct LinkOutcome {
  int direction = 0;   // A Direction of topology.h.
  uint64_t bytes = 0;  // Of payload.
  uint64_t packets = 0;
  uint64_t signals = 0;
  Cycle busy_cycles = 0;
  Cycle stalled_cycles = 0;
  Cycle overdrawn_cycles = 0;
};

struct ChipOutcome {
  std::vector<CoreOutcome> cores;
  std::vector<LinkOutcome> links;
  double hbm_busy_cycles = 0;
};

// The periods of one loop that a --fast run has not simulated.
struct SkippedLoop {
  std::string source;
  uint64_t region = 0;
  uint64_t periods = 0;
  Cycle cycles = 0;
};

struct FastOutcome {
  std::vector<int> folded_axes;
  int simulated_chips = 0;
  std::vector<SkippedLoop> loops;
  // Why no more was left out.
  std::vector<std::string> obstacles;
};

struct Outcome {
  // From the launch to the last exit, or to the failure.
  Cycle cycles = 0;
  std::optional<Failure> failure;
  // "kernel.s:12: chip 0 core 1 mxu0, cycle 1520: cause", and perhaps more lines.
  std::string failure_message;
  std::vector<ChipOutcome> chips;
  RegionTable regions;
  PowerMeter power;
  // A timing-only run took 0 for indices that depend on bulk data.
  bool assumed_indices = false;
  FaultEffects faults;
  std::optional<FastOutcome> fast;

  // Adds the counters of the chips that come after these.
  void Append(const Outcome& later_chips);
};

}  // namespace tpuvp
