#pragma once

#include "firmware/compiler/ir/graph/graph.h"

namespace tpuvp::compiler {

// Makes a reduce-scatter of each all-reduce of which every chip uses only its own slice, whatever
// transposes, reshapes, conversions and copies stand before the slicing. That halves its traffic.
Graph ScatterSlicedReductions(Graph graph);

}  // namespace tpuvp::compiler
