#pragma once

#include <optional>

#include "firmware/compiler/frontends/transformer/network/shard.h"

// What every form of attention computes. Queries are [sequence, KV head, query head of that one,
// token, element], and scores have a key in place of the element. Keys and values lack the third
// dimension.

namespace tpuvp::compiler::transformer {

inline constexpr int kQueryTokens = 3;
inline constexpr int kKeyTokens = 2;
inline constexpr double kHiddenScore = -1e30;

// From and to [sequence, token, KV head, query head, element].
Tensor HeadsFirst(const Tensor& x);
Tensor TokensFirst(const Tensor& x);
// From that order, a row for each token.
Tensor AsRows(const Tensor& x);

// The three matmuls of attention and of its gradient. The last gives f32.
Tensor ScoresOf(const Tensor& queries, const Tensor& keys, ElementType result);
Tensor SumOverKeys(const Tensor& scores, const Tensor& keys, ElementType result);
Tensor SumOverQueries(const Tensor& scores, const Tensor& queries);

// Scaled scores as a share of their cap.
Tensor CappedShare(const Tensor& scores, const LayerKind& kind);
// What the softmax takes, in f32: scaled, capped, and hidden where `visible` is false.
Tensor MaskedScores(const Tensor& scores, const std::optional<Tensor>& visible,
                    const LayerKind& kind);

Tensor PlaceInChunk(const Tensor& positions, const LayerKind& kind);
// Unsigned, so that a negative x is not.
Tensor IsAtMost(const Tensor& x, const Tensor& most);

}  // namespace tpuvp::compiler::transformer
