#pragma once

#include <array>
#include <map>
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
  // The running shard's partition id.
  const Expr& partition() const { return partition_; }

  // Its operand and result are in HBM. The kernel's region is left to the caller.
  Kernel Lower(const Node& collective);

  // They are numbered from 1.
  int semaphore_count() const { return resources_.semaphore_count; }
  // For other code that orders itself. Gives the first.
  int ReserveSemaphores(int count) { return (resources_.semaphore_count += count) - count + 1; }

 private:
  // From a chip's number or partition id, the running shard's.
  Expr WithCore(const Expr& number) const;
  int TrackOf(const Node& collective);

  Emitter& emitter_;
  Shards shards_;
  NetworkEstimates network_;
  std::vector<int> placement_;
  Expr partition_;
  std::vector<int> shard_of_partition_;
  std::map<Groups, int> tracks_;
  std::array<int64_t, kTracks> track_bytes_{};
  ExchangeResources resources_;
};

}  // namespace tpuvp::compiler
