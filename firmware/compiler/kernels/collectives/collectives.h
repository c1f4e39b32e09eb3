#pragma once

#include <vector>

#include "firmware/compiler/ir/graph/graph.h"
#include "firmware/compiler/kernels/collectives/exchange_writer.h"
#include "firmware/compiler/kernels/collectives/plan.h"

namespace tpuvp::compiler {

// Lowers the collectives of one program. docs/internals/network.md describes the algorithms.
class CollectiveLowering {
 public:
  CollectiveLowering(Emitter& emitter, const ChipConfig& chip, const Topology& topology);

  // As in Manifest.
  const std::vector<int>& placement() const { return placement_; }
  // The running chip's partition id.
  const Expr& partition() const { return partition_; }

  // The kernels of a collective, whose operand and result are in HBM. Each but the last leaves
  // copies in flight. Their regions are left to the caller.
  std::vector<Kernel> Lower(const Node& collective);

  // They are numbered from 1.
  int semaphore_count() const { return resources_.semaphore_count; }
  // For other code that orders itself. Gives the first.
  int ReserveSemaphores(int count) { return (resources_.semaphore_count += count) - count + 1; }

 private:
  Emitter& emitter_;
  const Topology& topology_;
  NetworkEstimates network_;
  std::vector<int> placement_;
  Expr partition_;
  std::vector<int> chip_of_partition_;
  ExchangeResources resources_;
};

}  // namespace tpuvp::compiler
