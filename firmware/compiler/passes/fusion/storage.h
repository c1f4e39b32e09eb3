#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "firmware/compiler/passes/fusion/schedule.h"
#include "models/arch/isa/memory_map.h"

namespace tpuvp::compiler {

// Memory that holds a tensor, or several in turn as they are updated in place.
struct Storage {
  Value first;
  MemorySpace space = MemorySpace::kHbm;
  bool is_argument = false;
  bool is_result = false;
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
  std::map<const Schedule*, std::vector<StorageCopy>> copies_after;
};

// The memory that tensors may keep for themselves on chip.
struct OnChipRoom {
  int64_t vmem_bytes = 0;
  int64_t cmem_bytes = 0;
  // Each core has its own VMEM, so with several, each must compute all of a tensor kept there.
  // This says for which vector kernels that pays. Null for one core.
  std::function<bool(const Fusion&)> is_cheap_to_repeat;
};

StoragePlan PlanStorage(const Graph& graph, const Schedule& schedule, const ScalarValues& scalars,
                        const OnChipRoom& room);

}  // namespace tpuvp::compiler
