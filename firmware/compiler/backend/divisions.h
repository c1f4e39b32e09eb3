#pragma once

#include "firmware/compiler/ir/tile/tile_ir.h"

namespace tpuvp::compiler {

// Every stage of every loop takes a tile number apart. Where a number cannot be negative, this
// turns its division by a power of two into a shift or a mask.
void ReduceDivisions(Program& program);

}  // namespace tpuvp::compiler
