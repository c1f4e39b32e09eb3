#pragma once

#include <cstdint>

#include "firmware/compiler/ir/graph/graph.h"

namespace tpuvp::compiler::groups {

// Rewrites attention that divides last, (exp(x) v) / sum exp(x), as (exp(x) / sum exp(x)) v, if x
// has more than `least_bytes`. Its matmul is then the only way out of the chain.
Graph DivideBeforeSumming(Graph graph, int64_t least_bytes);

}  // namespace tpuvp::compiler::groups
