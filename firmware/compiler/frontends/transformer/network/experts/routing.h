#pragma once

#include <optional>
#include <vector>

#include "firmware/compiler/frontends/transformer/network/shard.h"

namespace tpuvp::compiler::transformer {

// Which experts each token goes to. Every chip of a layer works out the same.
struct Route {
  // [choice, token]: an expert, or -1 for none; and its f32 score.
  Tensor choices;
  Traced scores;
};

// From f32[token, expert]. `offsets` are for a biased choice.
Route RouteOf(Shard& shard, const Traced& logits, const std::optional<Tensor>& offsets);

// For a run without values: how many of that many tokens each expert gets, for each place of the
// kind's stack in turn.
std::vector<int32_t> StatedCounts(const Shard& shard, int kind, int64_t tokens);

}  // namespace tpuvp::compiler::transformer
