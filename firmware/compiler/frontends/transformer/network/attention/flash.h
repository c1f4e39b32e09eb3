#pragma once

#include "firmware/compiler/frontends/transformer/network/attention/attention.h"

namespace tpuvp::compiler::transformer {

// Causal attention as a kernel of tiles, with a gradient that is one too. No score leaves VMEM: the
// backward pass finds each again, and its weight from the logarithm of its row's total.
Traced FlashAttention(Shard& shard, const LayerKind& kind, const Heads& heads);

}  // namespace tpuvp::compiler::transformer
