#pragma once

#include "firmware/compiler/kernels/emitter.h"

namespace tpuvp::compiler {

// Reorders a block, as far as its buffers and variables allow, so that each exchange starts early
// and independent kernels are issued while its copies are in flight. Exchanges keep their order.
void OverlapExchanges(Block& block, const Emitter& emitter);

}  // namespace tpuvp::compiler
