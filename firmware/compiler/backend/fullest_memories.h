#pragma once

#include <vector>

#include "firmware/compiler/ir/tile/tile_ir.h"

namespace tpuvp::compiler {

// What VMEM, CMEM and HBM each hold at the step at which they hold most.
std::vector<MemoryHolder> FullestMemories(const Program& program);

}  // namespace tpuvp::compiler
