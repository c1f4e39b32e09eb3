#pragma once

#include <cstdint>

#include "models/kernel/fold.h"
#include "platform/system/outcome.h"

namespace tpuvp {

// Adds `factor` times every counter of `part` to the same one of `sum`: of cores, links and
// regions, and the cycles. Points in time, memory in use and the power meter are left alone.
void AddCounters(const Outcome& part, int64_t factor, Outcome& sum);

// Makes the outcome of a folded torus's stand-ins that of all its chips.
Outcome Unfolded(const Outcome& stand_ins, const Fold& fold);

}  // namespace tpuvp
