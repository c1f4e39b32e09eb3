#pragma once

#include <cstdint>
#include <map>

#include "firmware/compiler/ir/graph/graph.h"
#include "firmware/compiler/ir/tile/tile_ir.h"
#include "firmware/compiler/kernels/machine.h"

namespace tpuvp::compiler {

// One core, beside a Pallas kernel that holds this much VMEM, and free of XLA's habits.
Machine InsideKernel(Machine machine, int64_t held_bytes);

// Fuses and lowers the graph of a Computation, whose parameters and results have these places. Each
// kernel has the number of its origin for a region.
Block LowerInVmem(const Graph& graph, std::map<Value, BufferId> buffers,
                  const std::map<Value, Expr>& scalars, Program& program, const Machine& machine);

}  // namespace tpuvp::compiler
