#pragma once

#include <string>
#include <vector>

#include "firmware/compiler/frontends/transformer/config/description.h"

// What a training step holds in HBM.

namespace tpuvp::compiler::transformer {

// The output of a matrix, or the layer's input if that is empty, in each layer of a kind.
struct KeptRows {
  int kind = 0;
  std::string matrix;
  int64_t width = 0;
};
// What the forward pass keeps for the backward pass.
std::vector<KeptRows> KeptRowsOf(const Description& model, const Workload& workload);

// The most sequences that divide a shard's and are sure to fit, or the workload's own microbatch if
// that is more. Weights are gathered and gradients summed once for each microbatch.
int64_t LargestMicrobatch(const Description& model, const Workload& workload);

}  // namespace tpuvp::compiler::transformer
