#pragma once

#include "firmware/compiler/ir/fusion/fusion.h"

namespace tpuvp::compiler {

class Machine;

// A quick estimate of a kernel's time, which sees what the order of its tensors' dimensions costs:
// short rows in copies, idle lanes, and loads that have to transpose.
double CyclesWithLayouts(const Fusion& fusion, const Machine& machine);

}  // namespace tpuvp::compiler
