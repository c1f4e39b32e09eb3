#pragma once

#include "firmware/compiler/ir/tile/tile_ir.h"

namespace tpuvp::compiler {

// Drops the assignments that nothing reads, and the Ifs that this leaves empty.
void DropDeadAssignments(Program& program);

}  // namespace tpuvp::compiler
