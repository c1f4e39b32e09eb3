#pragma once

#include <vector>

#include "firmware/compiler/ir/tile/tile_ir.h"

namespace tpuvp::compiler::order {

// By buffer, how many commands of the block use it.
std::vector<int> UseCountsOf(const Block& block, const Program& program);

// The block in whichever of three orders holds least HBM at its peak: its own, one that always runs
// what frees most, and one that runs each statement only when its first follower needs it.
// `all_uses` are the whole program's.
Block WithLeastMemory(Block block, const Program& program, const std::vector<int>& all_uses);

}  // namespace tpuvp::compiler::order
