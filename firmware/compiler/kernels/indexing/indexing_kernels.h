#pragma once

#include <optional>

#include "firmware/compiler/kernels/emitter.h"

// The kernels of the operations whose positions are data. Each leaves its region to its caller, and
// gives nothing if its node's region does not fit one vector program.

namespace tpuvp::compiler {

Kernel GatherKernel(const Node& gather, Emitter& emitter);
std::optional<Kernel> ScatterKernel(const Node& scatter, Emitter& emitter);
std::optional<Kernel> SortKernel(const Node& sort, Emitter& emitter);

}  // namespace tpuvp::compiler
