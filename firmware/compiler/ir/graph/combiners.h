#pragma once

#include "firmware/compiler/ir/graph/graph.h"

// Reductions whose region is so simple that the vector unit can run it across its lanes.

namespace tpuvp::compiler {

// The instruction, if the region is just one that takes both of its parameters; otherwise null.
const VectorOpInfo* SoleInstructionOf(const Region& region);

// v.reduce.fadd for v.fadd, and so on. Null if there is none, or for null.
const VectorOpInfo* CrossLaneForm(const VectorOpInfo* instruction);

}  // namespace tpuvp::compiler
