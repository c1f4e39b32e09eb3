#include "firmware/compiler/frontends/transformer/network/attention.h"

#include <algorithm>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/layout.h"
#include "firmware/compiler/frontends/tensor/reduction.h"
#include "firmware/compiler/frontends/transformer/network/operations.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler::transformer {
namespace {

constexpr int kQueryTokens = 3;
constexpr int kKeyTokens = 2;
constexpr double kHiddenScore = -1e30;
constexpr int64_t kUsualQueryBlocks = 16;
constexpr int64_t kUsualQueryBlock = 512;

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

Tensor Softmax(const Tensor& scores, const Tensor& visible, const LayerKind& kind,
               const std::optional<Traced>& sinks) {
  const Tensor scaled = kind.score_cap > 0 ? CappedShare(scores, kind) * kind.score_cap
                                           : F32(scores) * kind.score_scale;
  const Tensor masked = Select(visible, scaled, kHiddenScore);
  Tensor peak = RowReduce("v.fmax", masked, kHiddenScore);
  Tensor sink;
  if (sinks) {
    sink = Broadcast(SplitDimension(F32(sinks->value()), 0, scores.size(1)), peak.shape(), {1, 2});
    peak = Maximum(peak, sink);
  }
  const Tensor powers = Apply("v.exp", masked - AlongRows(peak, masked));
  const Tensor total = sinks ? RowSum(powers) + Apply("v.exp", sink - peak) : RowSum(powers);
  return Convert(powers * AlongRows(1 / total, powers), scores.element());
}

Tensor PlaceInChunk(const Tensor& positions, const LayerKind& kind) {
  return Lane("v.remu", ElementType::kI32, {positions, FullLike(positions, kind.window)});
}

Tensor IsAtMost(const Tensor& x, const Tensor& most) {
  return Lane("v.leu", ElementType::kI1, {x, most});
}

// The compiler makes a flash loop of a block, which skips the keys that a causal or sliding mask
// hides. A gradient's matmuls and a softmax with sinks get no such loop, so small blocks skip them.
int64_t QueryBlockOf(const Workload& workload, const LayerKind& kind, const Heads& heads) {
  if (workload.query_block) return *workload.query_block;
  if (workload.trains() || heads.sinks) {
    return RoundUp(CeilDiv(workload.tokens, kUsualQueryBlocks), kUsualQueryBlock);
  }
  return kind.chunked ? RoundUp(CeilDiv(workload.tokens, kMaxQueryBlocks), kind.window)
                      : workload.tokens;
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

// A sink has the share of the softmax that the keys leave.
Tensor SinkGradient(const Block& block, const Tensor& of_weights) {
  const Tensor weights = F32(block.weights);
  return Sum((RowSum(weights) - 1) * RowSum(weights * F32(of_weights)), {0, kQueryTokens});
}

// The last is that of sinks, whether or not there are any.
Tensors AttentionGradients(Shard& shard, const LayerKind& kind, const std::vector<Block>& blocks,
                           const Tensor& queries, const Tensor& keys, const Tensor& values,
                           const Tensor& given) {
  const auto zeros = [&](const Shape& shape) {
    return Full(shard.builder(), {ElementType::kF32, shape}, 0);
  };
  Tensors of_queries;
  Tensor of_keys = zeros(keys.shape());
  Tensor of_values = zeros(values.shape());
  Tensor of_sinks = zeros({queries.size(1), queries.size(2)});
  for (const Block& block : blocks) {
    shard.Enter("weighted_values", "attention");
    const Tensor of_weights = ScoresOf(block.OfQueries(given), block.OfKeys(values));
    of_values = block.AddToKeys(of_values, SumOverQueries(block.weights, block.OfQueries(given)));
    shard.Enter("softmax", "softmax");
    const Tensor of_scores = ScoreGradient(block, of_weights, kind);
    of_sinks = of_sinks + SinkGradient(block, of_weights);
    shard.Enter("scores", "attention");
    of_queries.push_back(SumOverKeys(of_scores, block.OfKeys(keys)));
    of_keys = block.AddToKeys(of_keys, SumOverQueries(of_scores, block.OfQueries(queries)));
  }
  const auto as_traced = [&](const Tensor& x) {
    return Convert(SplitDimension(x, kKeyTokens, 1), shard.element());
  };
  return {Concatenate(of_queries, kQueryTokens), as_traced(of_keys), as_traced(of_values),
          MergeDimensions(of_sinks, 0)};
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

Traced ForEachHead(Shard& shard, const Traced& x, int64_t heads) {
  Shape shape = x.value().shape();
  shape[1] = heads;
  return shard.Trace(
      Broadcast(Pick(x.value(), 1, {0}), shape, {0, 2, 3, 4}), {x}, [x](const Tensor& given) {
        return Tensors{Reshape(Convert(Sum(F32(given), {1}), given.element()), x.value().shape())};
      });
}

// The first element of each pair has the negative angle, which gives its sine the right sign.
Rotation RotationAt(const Tensor& positions, const Rope& rope) {
  const int64_t size = rope.checkpoint_order.size();
  std::vector<float> rates(size);
  std::vector<float> amplitudes(size, 1);
  for (size_t i = 0; i < rope.frequencies.size(); ++i) {
    rates[size / 2 + i] = rope.frequencies[i];
    rates[i] = -rates[size / 2 + i];
    amplitudes[i] = amplitudes[size / 2 + i] = rope.amplitude;
  }
  const Tensor times = Broadcast(F32(positions), {positions.size(0), size}, {0});
  const auto in_each_row = [&](const std::vector<float>& row) {
    const std::string bytes(reinterpret_cast<const char*>(row.data()), size * sizeof(float));
    return InEachRow(Constant(positions.builder(), {ElementType::kF32, {size}}, bytes), times);
  };
  const Tensor angles = times * in_each_row(rates);
  const auto table = [&](const char* wave) {
    const Tensor plain = Apply(wave, angles);
    return Barrier(rope.amplitude == 1 ? plain : plain * in_each_row(amplitudes));
  };
  return {table("v.cos"), table("v.sin")};
}

Traced Rotate(Shard& shard, const Traced& heads, const Rotation& rotation) {
  return shard.Trace(Turn(heads.value(), rotation, /*backward=*/false), {heads},
                     [rotation](const Tensor& gradient) {
                       return Tensors{Turn(Barrier(gradient), rotation, /*backward=*/true)};
                     });
}

Traced CausalAttention(Shard& shard, const LayerKind& kind, const Heads& heads) {
  const Tensor q = heads.queries.value();
  const Tensor k = Pick(heads.keys.value(), 2, {0});
  const Tensor v = Pick(heads.values.value(), 2, {0});
  const int64_t tokens = q.size(kQueryTokens);
  const int64_t query_block = QueryBlockOf(shard.workload(), kind, heads);
  std::vector<Block> blocks;
  Tensors parts;
  for (int64_t first = 0; first < tokens; first += query_block) {
    // Starting at a whole window before the block, and not a token later, keeps the tiles whole.
    Block block{
        first,
        kind.chunked ? first - first % kind.window : std::max<int64_t>(first - kind.window, 0),
        std::min(first + query_block, tokens)};
    shard.Enter("scores", "attention");
    block.scores = ScoresOf(block.OfQueries(q), block.OfKeys(k));
    shard.Enter("softmax", "softmax");
    const Tensor query = Iota(shard.builder(), block.scores.shape(), 3) + (first - block.first_key);
    const Tensor age = query - Iota(shard.builder(), block.scores.shape(), 4);
    const bool spans_chunks = kind.chunked && block.end - block.first_key > kind.window;
    const Tensor visible =
        spans_chunks ? IsAtMost(age, PlaceInChunk(query, kind)) : IsBelow(age, kind.window);
    block.weights = Softmax(block.scores, visible, kind, heads.sinks);
    shard.Enter("weighted_values", "attention");
    parts.push_back(TokensFirst(SumOverKeys(block.weights, block.OfKeys(v))));
    blocks.push_back(block);
  }
  const Tensor joined = Concatenate(parts, 1);
  std::vector<Traced> operands = {heads.queries, heads.keys, heads.values};
  if (heads.sinks) operands.push_back(*heads.sinks);
  return shard.Trace(AsRows(joined), operands, [=, &shard](const Tensor& gradient) {
    return AttentionGradients(shard, kind, blocks, q, k, v,
                              HeadsFirst(Reshape(gradient, joined.shape())));
  });
}

Traced CachedAttention(Shard& shard, const LayerKind& kind, const Tensor& positions,
                       const Heads& heads) {
  shard.Enter("scores", "attention");
  const Tensor scores = ScoresOf(heads.queries.value(), heads.keys.value());
  shard.Enter("softmax", "softmax");
  const Tensor position = Pick(positions, 0, {0});
  const Tensor last_place = kind.chunked ? PlaceInChunk(position, kind) : position;
  const Tensor visible =
      IsAtMost(Iota(shard.builder(), scores.shape(), 4), Broadcast(last_place, scores.shape()));
  const Tensor weights = Softmax(scores, visible, kind, heads.sinks);
  shard.Enter("weighted_values", "attention");
  return Traced(AsRows(TokensFirst(SumOverKeys(weights, heads.values.value()))));
}

}  // namespace tpuvp::compiler::transformer
