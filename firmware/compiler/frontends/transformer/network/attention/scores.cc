#include "firmware/compiler/frontends/transformer/network/attention/scores.h"

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/layout.h"
#include "firmware/compiler/frontends/transformer/network/operations.h"

namespace tpuvp::compiler::transformer {

Tensor HeadsFirst(const Tensor& x) { return Transpose(x, {0, 2, 3, 1, 4}); }

Tensor TokensFirst(const Tensor& x) { return Transpose(x, {0, 3, 1, 2, 4}); }

Tensor AsRows(const Tensor& x) {
  return Reshape(x, {x.size(0) * x.size(1), x.size(2) * x.size(3) * x.size(4)});
}

Tensor ScoresOf(const Tensor& queries, const Tensor& keys, ElementType result) {
  return Multiply(queries, keys, {{0, 1}, {0, 1}, {4}, {3}}, result);
}

Tensor SumOverKeys(const Tensor& scores, const Tensor& keys, ElementType result) {
  return Multiply(scores, keys, {{0, 1}, {0, 1}, {4}, {2}}, result);
}

Tensor SumOverQueries(const Tensor& scores, const Tensor& queries) {
  return Multiply(scores, queries, {{0, 1}, {0, 1}, {2, 3}, {2, 3}}, ElementType::kF32);
}

Tensor CappedShare(const Tensor& scores, const LayerKind& kind) {
  return Apply("v.tanh", F32(scores) * (kind.score_scale / kind.score_cap));
}

Tensor MaskedScores(const Tensor& scores, const std::optional<Tensor>& visible,
                    const LayerKind& kind) {
  const Tensor scaled = kind.score_cap > 0 ? CappedShare(scores, kind) * kind.score_cap
                                           : F32(scores) * kind.score_scale;
  return visible ? Select(*visible, scaled, kHiddenScore) : scaled;
}

Tensor PlaceInChunk(const Tensor& positions, const LayerKind& kind) {
  return Remainder(positions, kind.window);
}

Tensor IsAtMost(const Tensor& x, const Tensor& most) {
  return Lane("v.leu", ElementType::kI1, {x, most});
}

}  // namespace tpuvp::compiler::transformer
