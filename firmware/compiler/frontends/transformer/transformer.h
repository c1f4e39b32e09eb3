#pragma once

#include <string>

#include "firmware/compiler/ir/graph/graph.h"
#include "models/arch/program/defines.h"

namespace tpuvp::compiler::transformer {

// The program that the defines ask for, of the transformer that a JSON file describes, sharded over
// all chips. Throws InputError.
Graph ReadTransformer(const std::string& path, const Defines& defines, const Limits& limits);

}  // namespace tpuvp::compiler::transformer
