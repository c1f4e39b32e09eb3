#pragma once

#include "tests/firmware/compiler/differential/random_model.h"

namespace tpuvp::differential {

// A ragged_dot of either mode, with its dimensions in any order, and constant or given group sizes.
Model RandomRaggedDot(uint64_t seed);

}  // namespace tpuvp::differential
