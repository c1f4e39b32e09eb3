#pragma once

#include <cstdint>

#include "firmware/compiler/ir/tile/tile_ir.h"
#include "firmware/compiler/kernels/machine.h"

namespace tpuvp::compiler {

enum class OrderGoal : uint8_t {
  // Collectives run beside each other and beside other kernels. A program without any stays as it
  // is.
  kOverlap,
  // The lowest peak of HBM, with no overlap.
  kLeastMemory,
};

// Reorders each block outside kernels, as far as its buffers and variables allow.
void OrderStatements(Program& program, OrderGoal goal, const Machine& machine);

}  // namespace tpuvp::compiler
