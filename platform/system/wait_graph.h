#pragma once

#include <vector>

#include "models/arch/program_image.h"
#include "models/common/context.h"

namespace tpuvp {

class Core;

// Says who waits for what, once nothing can move. `cores` is all of them, in order, and at least
// one has not exited.
Failure ExplainDeadlock(const std::vector<const Core*>& cores, const RunContext& run,
                        const ProgramImage& program, Cycle now);

}  // namespace tpuvp
