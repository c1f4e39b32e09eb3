#pragma once

#include "tests/firmware/compiler/differential/model_writer.h"

namespace tpuvp::differential {

struct Model {
  std::string text;
  std::vector<Array> arguments;
  std::vector<Array> results;
};

// A graph of random operations on odd shapes, with size-1 and empty axes, loops and branches.
Model RandomModel(uint64_t seed);
// It starts from a packed tensor.
Model RandomModelOfInt4(uint64_t seed);

}  // namespace tpuvp::differential
