#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "firmware/compiler/ir/fusion/scalar_values.h"
#include "firmware/compiler/ir/fusion/steps.h"
#include "firmware/compiler/kernels/machine.h"
#include "models/arch/isa/memory_map.h"

namespace tpuvp::compiler {

// Memory that holds a tensor, or several in turn as they are updated in place.
struct Storage {
  Value first;
  MemorySpace space = MemorySpace::kHbm;
  bool is_argument = false;
  bool is_result = false;
  // In shared memory, but inside a loop whose turns two cores share, so each needs its own.
  bool is_per_core = false;
};

struct StorageCopy {
  int from;
  int to;
};

struct StoragePlan {
  std::vector<Storage> storages;
  std::map<Value, int> storage_of;
  // What tensors hold of VMEM while a step runs.
  std::map<const Step*, int64_t> vmem_bytes_in;
  // Where working in place would overwrite what is still needed.
  std::map<const Step*, std::vector<StorageCopy>> copies_before;
  std::map<const Sequence*, std::vector<StorageCopy>> copies_after;
};

// The memory that tensors may keep for themselves on chip.
struct OnChipRoom {
  int64_t vmem_bytes = 0;
  int64_t cmem_bytes = 0;
  // Each core has its own VMEM, so with several, each must compute all of a tensor kept there.
  // This says for which vector kernels that pays. Null for one core.
  std::function<bool(const Fusion&)> is_cheap_to_repeat;

  // By at least this much. Returns false if the memory has no room to give up.
  bool Shrink(MemorySpace space, int64_t bytes);
};

// The machine must outlive it.
OnChipRoom RoomOf(const Machine& machine);

// Gives each stored value its memory, in place where it can be, and on chip where there is room.
StoragePlan PlanStorage(const Graph& graph, const Sequence& sequence, const ScalarValues& scalars,
                        const OnChipRoom& room);

// A line for each storage: its memory, its size and the values that it holds.
std::string ToString(const StoragePlan& plan);

}  // namespace tpuvp::compiler
