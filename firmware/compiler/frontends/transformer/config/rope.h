#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "firmware/compiler/frontends/transformer/config/json_input.h"

namespace tpuvp::compiler::transformer {

// In our programs, element i of a head turns with element i + size / 2.
struct Rope {
  // Radians a position, for each pair that turns. Those come first.
  std::vector<double> frequencies;
  // It multiplies those pairs.
  double amplitude = 1;
  // What latent attention multiplies its scores by.
  double score_factor = 1;
  // For each element of a head, its place in a checkpoint's.
  std::vector<int64_t> checkpoint_order;
};

// `layer_type` is "full_attention" or the like. Some kinds depend on the sequence's length. Throws
// InputError.
Rope ReadRope(const JsonKeys& keys, const std::string& layer_type, int64_t head_size,
              int64_t tokens);

}  // namespace tpuvp::compiler::transformer
