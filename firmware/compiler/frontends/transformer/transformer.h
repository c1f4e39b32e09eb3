#pragma once

#include <string>

#include "firmware/compiler/frontends/transformer/config/workload.h"
#include "firmware/compiler/ir/graph/graph.h"

namespace tpuvp::compiler::transformer {

// The program that the defines ask for, of the transformer that a JSON file describes, sharded over
// all chips. Throws InputError.
Graph ReadTransformer(const std::string& path, const Defines& defines, Limits limits,
                      const Pod& chips, Routing routing);

}  // namespace tpuvp::compiler::transformer
