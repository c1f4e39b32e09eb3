#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "firmware/compiler/ir/graph/graph.h"
#include "firmware/compiler/ir/tile/tile_ir.h"

namespace tpuvp::compiler {

// Vector work and matmuls between two of a kernel's branches, copies or waits. It is fused and
// lowered as any graph is, but wholly in VMEM. Each Update of a parameter is a store, and is one of
// the results. No fusion that runs after it, or is a part of it, reads what it overwrites
// elsewhere.
struct Computation {
  Graph graph;
  // For the parameters, and for results that are no store.
  std::map<Value, BufferId> buffers;
  std::map<Value, Expr> scalars;
};

// A Pallas kernel as tile IR, with its own numbers for buffers, variables and semaphores.
struct PallasKernel {
  // Lowering puts their values in the place of these variables.
  static constexpr Variable kPartition{kFirstFreeVariable};
  static constexpr Variable kFirstSemaphore{kFirstFreeVariable + 1};
  static constexpr Variable kBarrierSemaphore{kFirstFreeVariable + 2};
  // Whether anything reads the result.
  static constexpr Variable IsUsed(int result) { return {kFirstFreeVariable + 3 + result}; }

  // The first stand for the node's operands, and then for its results.
  std::vector<Buffer> buffers;
  // As in Kernel.
  std::vector<BufferId> reads;
  std::vector<BufferId> writes;
  // Lowering fills it with the chip of each partition, as u32.
  std::optional<BufferId> chip_table;
  int variable_count = 0;
  int semaphore_count = 0;
  // Kernels with the same number share a barrier semaphore.
  std::optional<int> collective_id;
  // It starts only when every chip has reached it.
  bool meets_all_chips = false;
  // Its grid and its VMEM, in words.
  std::string detail;

  // The region id of a Kernel in here is an index into `parts`. That of a computation is empty.
  Block body;
  std::vector<std::variant<Origin, Computation>> parts;
};

}  // namespace tpuvp::compiler
