#include "models/dma/copy_timing.h"

#include <algorithm>

namespace tpuvp {

PortDemands CopyTiming::DemandsOf(const CopyPlan& plan, int destination_core) const {
  PortDemands demands;
  const auto add = [&](const CopyEnd& end, int core, MemoryAccess access) {
    const MemoryTiming& memory = ports_.TimingOf(end.space);
    demands.Add(MemoryPorts::PortOf(end.space, core, access),
                end.is_indexed ? memory.ScatteredBusyCycles(access, end.bytes)
                               : memory.BusyCycles(access, end.bytes));
  };
  add(plan.source, core_, MemoryAccess::kRead);
  add(plan.destination, destination_core, MemoryAccess::kWrite);

  const int64_t rows = std::max(plan.source.bytes.rows(), plan.destination.bytes.rows());
  const bool is_indexed = plan.source.is_indexed || plan.destination.is_indexed;
  demands.Add(MemoryPorts::AddressGeneratorOf(core_),
              is_indexed ? rows * config_.indexed_row_cycles
                         : static_cast<double>(rows) / config_.rows_per_cycle);
  if (CrossesCores(plan, destination_core)) {
    demands.Add(MemoryPorts::kCoreLink,
                static_cast<double>(plan.bytes()) / config_.core_link_bytes_per_cycle);
  }
  return demands;
}

Cycle CopyTiming::LatencyOf(const CopyPlan& plan, int destination_core) const {
  const auto latency = [&](const CopyEnd& end, MemoryAccess access) {
    return end.empty() ? 0 : ports_.TimingOf(end.space).latency_cycles(access);
  };
  return config_.start_cycles + latency(plan.source, MemoryAccess::kRead) +
         latency(plan.destination, MemoryAccess::kWrite) +
         (CrossesCores(plan, destination_core) ? config_.core_link_latency_cycles : 0);
}

}  // namespace tpuvp
