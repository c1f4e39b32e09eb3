#pragma once

#include "firmware/compiler/ir/fusion/fusion.h"

namespace tpuvp::compiler {

class Machine;

// Quick estimates of a kernel's time, which see what the order of its tensors' dimensions costs:
// short rows in copies, idle lanes, and loads that have to transpose. The cores share the work.
double ComputeCycles(const Fusion& fusion, const Machine& machine);
double HbmCycles(const Access& access, const Fusion& fusion, const Machine& machine);
// With every tensor in HBM.
double KernelCycles(const Fusion& fusion, const Machine& machine);

// Of the elements that an access takes, each once.
double BytesTaken(const Access& access, const Fusion& fusion);

}  // namespace tpuvp::compiler
