#pragma once

#include "firmware/compiler/ir/graph/graph.h"
#include "firmware/compiler/kernels/machine.h"

namespace tpuvp::compiler {

// Puts chains of matmuls whose tensors would not stay on chip under a loop over tiles that do. The
// later passes see an ordinary loop, whose turns the cores share.
Graph FormGroups(Graph graph, const Machine& machine);

}  // namespace tpuvp::compiler
