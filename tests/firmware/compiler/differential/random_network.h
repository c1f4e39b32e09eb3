#pragma once

#include "tests/firmware/compiler/differential/random_model.h"

namespace tpuvp::differential {

// A chain of convolutions, pools and norms, in random layouts and types.
Model RandomNetwork(uint64_t seed);

}  // namespace tpuvp::differential
