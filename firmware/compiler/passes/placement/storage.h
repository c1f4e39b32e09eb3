#pragma once

#include <cstdint>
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
  // Each of two cores has only its own half, in its VMEM.
  bool is_halved = false;
};

struct StorageCopy {
  int from;
  int to;
};

// An operand of a matmul that comes on chip whole, in one copy.
struct Prefetch {
  const Step* user;
  Access Product::*operand;
  // Where its bytes start.
  Access source;
  int64_t bytes;
  MemorySpace space = MemorySpace::kVmem;
};

struct StoragePlan {
  std::vector<Storage> storages;
  std::map<Value, int> storage_of;
  // Where working in place would overwrite what is still needed.
  std::map<const Step*, std::vector<StorageCopy>> copies_before;
  std::map<const Sequence*, std::vector<StorageCopy>> copies_after;
  // For the kernels that use a halved tensor.
  std::map<const Step*, int> halving_axis;
  std::vector<Prefetch> prefetches;
  // Those that start before a step, and those that it uses.
  std::multimap<const Step*, size_t> prefetch_before;
  std::multimap<const Step*, size_t> prefetch_for;

  const Storage& StorageOf(Value value) const { return storages[storage_of.at(Underlying(value))]; }
};

// The memory that tensors may keep for themselves on chip.
struct OnChipRoom {
  int64_t vmem_bytes = 0;
  int64_t cmem_bytes = 0;
  // More of VMEM, for staged operands alone.
  int64_t staging_bytes = 0;

  // By at least this much. Returns false if the memory has no room to give up.
  bool Shrink(MemorySpace space, int64_t bytes);
};

// Gives each stored value its memory, in place where it can be, and on chip where there is room.
StoragePlan PlanStorage(const Graph& graph, const Sequence& sequence, const ScalarValues& scalars,
                        const Machine& machine, const OnChipRoom& room);

// A line for each storage: its memory, its size and the values that it holds.
std::string ToString(const StoragePlan& plan);

}  // namespace tpuvp::compiler
