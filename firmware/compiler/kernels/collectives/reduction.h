#pragma once

#include "firmware/compiler/ir/graph/graph.h"
#include "firmware/compiler/kernels/collectives/piece.h"
#include "firmware/compiler/kernels/emitter.h"

namespace tpuvp::compiler {

// Vector commands that set `result` to `first` joined, by the collective's region, with `count`
// other pieces, which lie one after another from `others`. All are packed, in VMEM.
Block Reduce(const Node& collective, const Piece& first, const Piece& others, int64_t count,
             const Piece& result, Emitter& emitter);

}  // namespace tpuvp::compiler
