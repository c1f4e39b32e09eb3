#pragma once

#include <optional>

#include "firmware/compiler/frontends/transformer/network/layer_loop.h"
#include "firmware/compiler/frontends/transformer/network/shard.h"

namespace tpuvp::compiler::transformer {

// Which experts each token goes to. Every chip of a layer works out the same.
struct Route {
  // i32[choice, token]
  Tensor choices;
  // [token, expert]: an i1, and an f32 score that is 0 where that is false.
  Tensor chosen;
  Traced scores;
};

// From f32[token, expert]. `offsets` are for a biased choice.
Route RouteOf(Shard& shard, const Traced& logits, const std::optional<Tensor>& offsets);

// For a run without values: how many of that many tokens each expert of the layer gets, as an
// i32[expert].
Tensor StatedCounts(Shard& shard, const LayerPlace& layer, int64_t tokens);

}  // namespace tpuvp::compiler::transformer
