#pragma once

#include "firmware/compiler/passes/fusion/fuse.h"

namespace tpuvp::compiler {

// Joins vector kernels that run through the same tensor that is too large to wait on chip, into one
// kernel with all their outputs. So the sums of a norm's gradient take one pass through memory, and
// a value that is stored is not read back for an activation that is stored too. Small
// kernels of one shape that only give the program's results are joined as well.
void JoinSiblings(Sequence& sequence, const FusionPolicy& policy);

}  // namespace tpuvp::compiler
