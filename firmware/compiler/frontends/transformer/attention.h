#pragma once

#include "firmware/compiler/frontends/transformer/shard.h"

// Queries are [sequence, KV head, query head of that one, token, element]. Keys and values lack the
// third dimension, except where they are Traced: there it has the size 1.

namespace tpuvp::compiler::transformer {

// From [sequence, token, KV head, query head, element].
Traced TokensAfterHeads(Shard& shard, const Traced& x);

// RoPE's tables, f32[token, element]. Element i of a head turns with element i + size / 2.
struct Rotation {
  Tensor cosines;
  Tensor sines;
};
Rotation RotationAt(const Tensor& positions, const LayerKind& kind);
Traced Rotate(Shard& shard, const Traced& heads, const Rotation& rotation);

// Both kinds of attention give a row for each token, with its heads side by side.

// Each block of queries multiplies only the keys that one of them sees.
Traced CausalAttention(Shard& shard, const LayerKind& kind, int64_t query_block,
                       const Traced& queries, const Traced& keys, const Traced& values);
// One token of each sequence sees the places of a cache up to `last_place`.
Tensor CachedAttention(Shard& shard, const LayerKind& kind, const Tensor& last_place,
                       const Tensor& queries, const Tensor& keys, const Tensor& values);

}  // namespace tpuvp::compiler::transformer
