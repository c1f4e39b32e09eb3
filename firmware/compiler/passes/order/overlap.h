#pragma once

#include "firmware/compiler/ir/tile/tile_ir.h"
#include "firmware/compiler/kernels/machine.h"

namespace tpuvp::compiler {

// Reorders each block, as far as its buffers and variables allow, so that each exchange starts
// early and independent kernels are issued while its copies are in flight. Exchanges keep their
// order.
void OverlapExchanges(Program& program, const Machine& machine);

}  // namespace tpuvp::compiler
