#pragma once

#include "firmware/compiler/ir/tile/tile_ir.h"

namespace tpuvp::compiler {

// Adds the signals and waits that keep the program's meaning while its units overlap, and makes the
// core wait for them all at the end. Buffers must have their offsets. Returns how many semaphores
// it used.
//
// Each statement of a block stands for all the buffers that it may touch. A signal follows the last
// statement that conflicts with a later one, and its wait stands right before the later one. Pairs
// thus balance within every block, whatever path the program takes.
int InsertSemaphores(Program& program, int cores, int mxu_count);

}  // namespace tpuvp::compiler
