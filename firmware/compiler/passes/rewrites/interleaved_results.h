#pragma once

#include "firmware/compiler/ir/graph/graph.h"

namespace tpuvp::compiler {

// A result is row-major, so kernels that each write a few elements of its every row, as the phases
// of a transposed convolution do, would store it in tiny copies. They write an intermediate
// instead, whose layout is free, and one more kernel copies that.
Graph AssembleInterleavedResults(Graph graph);

}  // namespace tpuvp::compiler
