#pragma once

#include <cstdint>
#include <vector>

#include "firmware/compiler/ir/tile/tile_ir.h"
#include "firmware/compiler/kernels/machine.h"

// Rough least times on the first core, from running the scalar arithmetic that is known at compile
// time. A loop whose length is not known counts once.

namespace tpuvp::compiler::order {

struct KernelEstimate {
  // Of its busiest unit, and a copy's latency.
  int64_t cycles = 0;
  // Its loop over tiles, if that is certain to run with exactly so many turns.
  For* tile_loop = nullptr;
  int64_t turns = 0;
};
KernelEstimate EstimateKernel(Kernel& kernel, const Program& program, const Machine& machine);

// For each statement.
std::vector<int64_t> EstimateCycles(Block& block, const Program& program, const Machine& machine);

}  // namespace tpuvp::compiler::order
