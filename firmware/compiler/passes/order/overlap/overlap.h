#pragma once

#include "firmware/compiler/ir/tile/tile_ir.h"
#include "firmware/compiler/kernels/machine.h"

namespace tpuvp::compiler::order {

// The block with independent work beside each collective. One that enlarges its data, as a gather
// of weights does, starts just in time for its first reader. Any other starts as soon as it can,
// and what it needs goes first.
Block Overlapped(Block block, Program& program, const Machine& machine);

}  // namespace tpuvp::compiler::order
