#pragma once

#include "tests/firmware/compiler/differential/random_model.h"

namespace tpuvp::differential {

// A gather, a scatter, a sort or a top-k, with random dimension numbers, types and sizes.
Model RandomIndexing(uint64_t seed);

}  // namespace tpuvp::differential
