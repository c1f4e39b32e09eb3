#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "firmware/compiler/frontends/transformer/config/json_input.h"

namespace tpuvp::compiler::transformer {

// Radians a position, for each pair of a head's elements. `layer_type` is "full_attention" or the
// like. Throws InputError.
std::vector<double> ReadFrequencies(const JsonKeys& keys, const std::string& layer_type,
                                    int64_t head_size);

}  // namespace tpuvp::compiler::transformer
