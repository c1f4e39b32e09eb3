#pragma once

#include "firmware/compiler/backend/channels.h"
#include "firmware/compiler/ir/tile/tile_ir.h"

namespace tpuvp::compiler {

// Makes each stage of a pipelined loop wait for what conflicting stages issued in earlier
// iterations. Returns what must run before the loop.
//
// A signal covers all that its queue was ever given, and a wait holds all that follows. So a pair
// is issued only if its consumer is about to run and its producer has run since the last such pair.
// Otherwise a kernel's first loads would wait for the previous kernel's last products.
Block OrderStages(For& loop, int depth, Program& program, Channels& channels);

}  // namespace tpuvp::compiler
