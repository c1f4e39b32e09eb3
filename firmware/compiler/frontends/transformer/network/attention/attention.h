#pragma once

#include <optional>

#include "firmware/compiler/frontends/transformer/network/shard.h"

// Queries are [sequence, KV head, query head of that one, token, element]. Keys and values lack the
// third dimension, except where they are Traced: there it has the size 1.

namespace tpuvp::compiler::transformer {

// From [sequence, token, KV head, query head, element].
Traced TokensAfterHeads(Shard& shard, const Traced& x);
// Repeats the one KV head.
Traced ForEachHead(Shard& shard, const Traced& x, int64_t heads);

// RoPE's tables, f32[token, element]. Element i of a head turns with element i + size / 2.
struct Rotation {
  Tensor cosines;
  Tensor sines;
};
Rotation RotationAt(const Tensor& positions, const Rope& rope);
Traced Rotate(Shard& shard, const Traced& heads, const Rotation& rotation);

struct Heads {
  Traced queries;
  Traced keys;
  // Their size may differ from the keys'.
  Traced values;
  // A score for each query head, which joins its softmax and has no value.
  std::optional<Traced> sinks;
};

// Both kinds of attention give a row for each token, with its heads side by side.

// A flash loop, which multiplies only the tiles of keys that some query sees.
Traced CausalAttention(Shard& shard, const LayerKind& kind, const Heads& heads);
// One token of each sequence, at the one position, sees a cache of keys and values, which lack the
// third dimension. It has no gradient.
Traced CachedAttention(Shard& shard, const LayerKind& kind, const Tensor& positions,
                       const Heads& heads);

}  // namespace tpuvp::compiler::transformer
