#pragma once

#include <string>

#include "firmware/compiler/frontends/model_file.h"

namespace tpuvp::compiler {

// External data is read from beside the file. Throws InputError.
Graph ReadOnnx(const std::string& file, const Limits& limits, const ModelOptions& options);

}  // namespace tpuvp::compiler
