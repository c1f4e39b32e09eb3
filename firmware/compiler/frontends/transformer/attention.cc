#include "firmware/compiler/frontends/transformer/attention.h"

#include <algorithm>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/layout.h"
#include "firmware/compiler/frontends/transformer/operations.h"

namespace tpuvp::compiler::transformer {
namespace {

constexpr int kQueryTokens = 3;
constexpr int kKeyTokens = 2;
constexpr double kHiddenScore = -1e30;

Tensor HeadsFirst(const Tensor& x) { return Transpose(x, {0, 2, 3, 1, 4}); }
Tensor TokensFirst(const Tensor& x) { return Transpose(x, {0, 3, 1, 2, 4}); }

Tensor AsRows(const Tensor& x) {
  return Reshape(x, {x.size(0) * x.size(1), x.size(2) * x.size(3) * x.size(4)});
}

// The three products of attention and of its gradient. Scores have a key where queries have an
// element.
Tensor ScoresOf(const Tensor& queries, const Tensor& keys) {
  return Multiply(queries, keys, {{0, 1}, {0, 1}, {4}, {3}}, queries.element());
}
Tensor SumOverKeys(const Tensor& scores, const Tensor& keys) {
  return Multiply(scores, keys, {{0, 1}, {0, 1}, {4}, {2}}, scores.element());
}
Tensor SumOverQueries(const Tensor& scores, const Tensor& queries) {
  return Multiply(scores, queries, {{0, 1}, {0, 1}, {2, 3}, {2, 3}}, ElementType::kF32);
}

// Scaled scores as a share of their cap.
Tensor CappedShare(const Tensor& scores, const LayerKind& kind) {
  return Apply("v.tanh", F32(scores) * (kind.score_scale / kind.score_cap));
}

Tensor Softmax(const Tensor& scores, const Tensor& visible, const LayerKind& kind) {
  const Tensor scaled = kind.score_cap > 0 ? CappedShare(scores, kind) * kind.score_cap
                                           : F32(scores) * kind.score_scale;
  const Tensor masked = Select(visible, scaled, kHiddenScore);
  const Tensor peak = AlongRows(RowReduce("v.fmax", masked, kHiddenScore), masked);
  const Tensor powers = Apply("v.exp", masked - peak);
  return Convert(powers * AlongRows(1 / RowSum(powers), powers), scores.element());
}

// Consecutive queries, and the keys that any of them sees.
struct Block {
  int64_t first_query = 0;
  int64_t first_key = 0;
  int64_t end = 0;
  Tensor scores;
  Tensor weights;

  Tensor OfQueries(const Tensor& all) const {
    return SliceAlong(all, kQueryTokens, first_query, end - first_query);
  }
  Tensor OfKeys(const Tensor& all) const {
    return SliceAlong(all, kKeyTokens, first_key, end - first_key);
  }
  Tensor AddToKeys(const Tensor& all, const Tensor& part) const {
    Positions positions = SamePositions(all.rank());
    positions[kKeyTokens].offset = first_key;
    return Update(all, part + OfKeys(all), positions);
  }
};

Tensor ScoreGradient(const Block& block, const Tensor& of_weights, const LayerKind& kind) {
  const Tensor weights = F32(block.weights);
  const Tensor given = F32(of_weights);
  Tensor gradient = weights * (given - AlongRows(RowSum(weights * given), given));
  if (kind.score_cap > 0) {
    const Tensor share = CappedShare(Barrier(block.scores), kind);
    gradient = gradient * (1 - share * share);
  }
  return Convert(gradient * kind.score_scale, of_weights.element());
}

Tensors AttentionGradients(Shard& shard, const LayerKind& kind, const std::vector<Block>& blocks,
                           const Tensor& queries, const Tensor& keys, const Tensor& values,
                           const Tensor& given) {
  Tensors of_queries;
  Tensor of_keys = Full(shard.builder(), {ElementType::kF32, keys.shape()}, 0);
  Tensor of_values = of_keys;
  for (const Block& block : blocks) {
    shard.Enter("weighted_values", "attention");
    const Tensor of_weights = ScoresOf(block.OfQueries(given), block.OfKeys(values));
    of_values = block.AddToKeys(of_values, SumOverQueries(block.weights, block.OfQueries(given)));
    shard.Enter("softmax", "softmax");
    const Tensor of_scores = ScoreGradient(block, of_weights, kind);
    shard.Enter("scores", "attention");
    of_queries.push_back(SumOverKeys(of_scores, block.OfKeys(keys)));
    of_keys = block.AddToKeys(of_keys, SumOverQueries(of_scores, block.OfQueries(queries)));
  }
  const auto as_traced = [&](const Tensor& x) {
    return Convert(SplitDimension(x, kKeyTokens, 1), shard.element());
  };
  return {Concatenate(of_queries, kQueryTokens), as_traced(of_keys), as_traced(of_values)};
}

Tensor Turn(const Tensor& heads, const Rotation& rotation, bool backward) {
  const Shape& shape = heads.shape();
  const Tensor partners = Reshape(Reverse(SplitDimension(heads, 4, 2), {4}), shape);
  const Tensor along = F32(heads) * Broadcast(rotation.cosines, shape, {3, 4});
  const Tensor across = F32(partners) * Broadcast(rotation.sines, shape, {3, 4});
  return Barrier(Convert(backward ? along - across : along + across, heads.element()));
}

}  // namespace

Traced TokensAfterHeads(Shard& shard, const Traced& x) {
  return shard.Trace(HeadsFirst(x.value()), {x},
                     [](const Tensor& gradient) { return Tensors{TokensFirst(gradient)}; });
}

// The first element of each pair has the negative angle, which gives its sine the right sign.
Rotation RotationAt(const Tensor& positions, const LayerKind& kind) {
  std::vector<float> rates;
  for (const double sign : {-1.0, 1.0}) {
    for (const double frequency : kind.frequencies) rates.push_back(sign * frequency);
  }
  const Tensor row = Constant(
      positions.builder(), {ElementType::kF32, {kind.head_size}},
      std::string(reinterpret_cast<const char*>(rates.data()), rates.size() * sizeof(float)));
  const Shape shape = {positions.size(0), kind.head_size};
  const Tensor times = Broadcast(F32(positions), shape, {0});
  const Tensor angles = times * InEachRow(row, times);
  return {Barrier(Apply("v.cos", angles)), Barrier(Apply("v.sin", angles))};
}

Traced Rotate(Shard& shard, const Traced& heads, const Rotation& rotation) {
  return shard.Trace(Turn(heads.value(), rotation, /*backward=*/false), {heads},
                     [rotation](const Tensor& gradient) {
                       return Tensors{Turn(Barrier(gradient), rotation, /*backward=*/true)};
                     });
}

Traced CausalAttention(Shard& shard, const LayerKind& kind, int64_t query_block,
                       const Traced& queries, const Traced& keys, const Traced& values) {
  const Tensor q = queries.value();
  const Tensor k = Pick(keys.value(), 2, {0});
  const Tensor v = Pick(values.value(), 2, {0});
  const int64_t tokens = q.size(kQueryTokens);
  std::vector<Block> blocks;
  Tensors parts;
  for (int64_t first = 0; first < tokens; first += query_block) {
    // Starting at a whole window before the block, and not a token later, keeps the tiles whole.
    Block block{first, std::max<int64_t>(first - kind.window, 0),
                std::min(first + query_block, tokens)};
    shard.Enter("scores", "attention");
    block.scores = ScoresOf(block.OfQueries(q), block.OfKeys(k));
    shard.Enter("softmax", "softmax");
    const Tensor query = Iota(shard.builder(), block.scores.shape(), 3) + (first - block.first_key);
    const Tensor age = query - Iota(shard.builder(), block.scores.shape(), 4);
    block.weights = Softmax(block.scores, IsBelow(age, kind.window), kind);
    shard.Enter("weighted_values", "attention");
    parts.push_back(TokensFirst(SumOverKeys(block.weights, block.OfKeys(v))));
    blocks.push_back(block);
  }
  const Tensor joined = Concatenate(parts, 1);
  return shard.Trace(AsRows(joined), {queries, keys, values}, [=, &shard](const Tensor& gradient) {
    return AttentionGradients(shard, kind, blocks, q, k, v,
                              HeadsFirst(Reshape(gradient, joined.shape())));
  });
}

Tensor CachedAttention(Shard& shard, const LayerKind& kind, const Tensor& last_place,
                       const Tensor& queries, const Tensor& keys, const Tensor& values) {
  shard.Enter("scores", "attention");
  const Tensor scores = ScoresOf(queries, keys);
  shard.Enter("softmax", "softmax");
  const Tensor visible =
      Lane("v.leu", ElementType::kI1,
           {Iota(shard.builder(), scores.shape(), 4), Broadcast(last_place, scores.shape())});
  const Tensor weights = Softmax(scores, visible, kind);
  shard.Enter("weighted_values", "attention");
  return AsRows(TokensFirst(SumOverKeys(weights, values)));
}

}  // namespace tpuvp::compiler::transformer
