#pragma once

#include "models/arch/chip/tables/dma.h"
#include "models/dma/copy_plan.h"
#include "models/kernel/cycle.h"
#include "models/memory/bandwidth_shares.h"
#include "models/memory/memory_ports.h"

namespace tpuvp {

// What a copy costs one core's engine. An empty end costs nothing, which leaves the half of a
// remote copy that is on this chip.
class CopyTiming {
 public:
  CopyTiming(const DmaConfig& config, const MemoryPorts& ports, int core)
      : config_(config), ports_(ports), core_(core) {}

  PortDemands DemandsOf(const CopyPlan& plan, int destination_core) const;
  // The part of a copy's time that overlaps with other copies.
  Cycle LatencyOf(const CopyPlan& plan, int destination_core) const;

 private:
  bool CrossesCores(const CopyPlan& plan, int destination_core) const {
    return destination_core != core_ && plan.destination.space == MemorySpace::kVmem;
  }

  DmaConfig config_;
  const MemoryPorts& ports_;
  int core_;
};

}  // namespace tpuvp
