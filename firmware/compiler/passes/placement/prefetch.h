#pragma once

#include <map>
#include <vector>

#include "firmware/compiler/passes/placement/storage.h"
#include "firmware/compiler/passes/placement/timeline.h"

namespace tpuvp::compiler {

// Chooses which operands of matmuls come on chip whole, and how early.
class PrefetchPlanner {
 public:
  PrefetchPlanner(const Graph& graph, const Timeline& timeline, const Machine& machine,
                  const OnChipRoom& room, Occupancy& vmem, Occupancy& cmem)
      : graph_(graph),
        timeline_(timeline),
        machine_(machine),
        room_(room),
        vmem_(vmem),
        cmem_(cmem) {}

  // Before tensors are placed: takes the room of operands that must come, whatever it costs.
  void ReserveStaged();
  // Afterwards: starts those early, and adds the weights whose copies earlier kernels can hide.
  void Plan(StoragePlan& plan);

 private:
  struct Progress;

  bool IsWeight(Value tensor) const;
  const Access* OperandToStage(const Fusion& fusion) const;
  void PlanOperand(const Step& user, const Access& operand, Progress& progress, StoragePlan& plan);
  double IdleHbmCycles(const Step& step, double cycles, const StoragePlan& plan) const;

  const Graph& graph_;
  const Timeline& timeline_;
  const Machine& machine_;
  const OnChipRoom& room_;
  Occupancy& vmem_;
  Occupancy& cmem_;
  std::map<const Step*, const Access*> staged_;
};

}  // namespace tpuvp::compiler
