#pragma once

#include <functional>

#include "firmware/compiler/frontends/transformer/network/layer_loop.h"
#include "firmware/compiler/frontends/transformer/network/shard.h"

namespace tpuvp::compiler::transformer {

// Changes the carries, of which the first is the rows of that microbatch, an i32.
using MicrobatchStep = std::function<void(const Tensor& microbatch, const LayerPlace&, Tensors&)>;

// Takes `count` microbatches through all layers. The first carry has all their rows, and every
// stage of a pipeline has it, before and after. Stages work on consecutive microbatches at once,
// as in GPipe, and wait while the pipeline fills and drains.
Tensors ThroughLayers(Shard& shard, Order order, int64_t count, Tensors carries,
                      const MicrobatchStep& step);

}  // namespace tpuvp::compiler::transformer
