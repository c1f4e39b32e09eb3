#pragma once

#include "firmware/compiler/ir/tile/tile_ir.h"
#include "firmware/compiler/kernels/machine.h"
#include "firmware/compiler/passes/placement/storage.h"

namespace tpuvp::compiler {

// Turns each step into its kernel, and loops and branches into the tile IR's own.
Program Lower(const Graph& graph, const ScalarValues& scalars, const Sequence& steps,
              const StoragePlan& plan, const Target& target);

}  // namespace tpuvp::compiler
