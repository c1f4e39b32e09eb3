#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "firmware/compiler/kernels/machine.h"
#include "firmware/compiler/passes/groups/softmax.h"
#include "firmware/compiler/passes/groups/tile_loop.h"

namespace tpuvp::compiler::groups {

// How a chain runs under one tile loop.
struct GroupPlan {
  Chain chain;
  // Of what the chain's kernels would hand each other.
  double wide_bytes = 0;
  // The first axis is the chain's rows.
  std::vector<LoopAxis> axes;
  // Of the narrowing matmul's result. It has one axis more, for the keys.
  Cut cut;
  // Set if the chain is attention.
  std::optional<SoftmaxSum> softmax;
  // If not 0, an inner loop takes this many keys at a time: for each tile of rows, those from the
  // first visible tile up to the end of the last.
  int64_t key_tile = 0;
  std::vector<int64_t> first_key_tiles;
  std::vector<int64_t> end_key_tiles;
  // What the tiles leave of VMEM, for tensors that every turn reads.
  int64_t spare_bytes = 0;

  // What a turn slices.
  std::vector<Slicer::Request> Requests() const;
};

// Nothing if the chain's tensors stay on chip anyway, or no tile of it would.
std::optional<GroupPlan> PlanGroup(Chain chain, const Machine& machine);

// By an estimate, against a kernel for each fusion with its tensors in HBM.
bool SavesTime(const GroupPlan& plan, const Machine& machine);

}  // namespace tpuvp::compiler::groups
