#pragma once

#include "firmware/compiler/frontends/transformer/network/shard.h"

// The two ends of the network. A table is this chip's words of [word, width].

namespace tpuvp::compiler::transformer {

Tensor Embed(Shard& shard, const Tensor& table, const Tensor& tokens);
// Adds the gradient of Embed's rows to that of its table, an f32.
Tensor AddEmbeddingGradient(Shard& shard, const Tensor& of_table, const Tensor& tokens,
                            const Tensor& of_rows);

// For this chip's words.
Traced Logits(Shard& shard, const Traced& x, const Traced& gains, const Traced& table);
// The word that each of those stands for.
Tensor WordsOf(Shard& shard, const Tensor& logits);

}  // namespace tpuvp::compiler::transformer
