#pragma once

#include "firmware/compiler/ir/fusion/steps.h"

namespace tpuvp::compiler {

class Machine;

// Chooses the minor dimension of each tensor that only fusions read and write.
//
// Dimensions that some fusion runs through together form a chain: the channels of a convolution's
// result, of the norm after it and of the next convolution's input, for example. A chain becomes
// minor in all its tensors at once, if that makes their kernels quicker in sum.
void ChooseLayouts(Sequence& steps, const Machine& machine);

}  // namespace tpuvp::compiler
