#include "firmware/compiler/frontends/transformer/network/attention/attention.h"

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/layout.h"
#include "firmware/compiler/frontends/tensor/reduction.h"
#include "firmware/compiler/frontends/transformer/network/attention/flash.h"
#include "firmware/compiler/frontends/transformer/network/attention/scores.h"
#include "firmware/compiler/frontends/transformer/network/operations.h"

namespace tpuvp::compiler::transformer {
namespace {

Tensor Softmax(const Tensor& scores, const Tensor& visible, const LayerKind& kind,
               const std::optional<Traced>& sinks) {
  const Tensor masked = MaskedScores(scores, visible, kind);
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

// As a model writes it. `visible_in` takes the scores' shape.
Traced PlainAttention(Shard& shard, const LayerKind& kind, const Heads& heads,
                      const std::function<Tensor(const Shape&)>& visible_in) {
  shard.Enter("scores", "attention");
  const Tensor scores = ScoresOf(heads.queries.value(), heads.keys.value(), shard.element());
  shard.Enter("softmax", "softmax");
  const Tensor weights = Softmax(scores, visible_in(scores.shape()), kind, heads.sinks);
  shard.Enter("weighted_values", "attention");
  return Traced(AsRows(TokensFirst(SumOverKeys(weights, heads.values.value(), shard.element()))));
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

// The compiler makes the flash loop where it can: without a gradient, sinks or chunks.
Traced CausalAttention(Shard& shard, const LayerKind& kind, const Heads& heads) {
  const Workload& workload = shard.workload();
  if (workload.trains() || heads.sinks || workload.query_block ||
      (kind.chunked && kind.window < workload.tokens))
    return FlashAttention(shard, kind, heads);
  const auto of_kv_heads = [](const Traced& x) { return Traced(Pick(x.value(), 2, {0})); };
  return PlainAttention(shard, kind,
                        {heads.queries, of_kv_heads(heads.keys), of_kv_heads(heads.values), {}},
                        [&](const Shape& shape) {
                          const Tensor query = Iota(shard.builder(), shape, kQueryTokens);
                          return IsBelow(query - Iota(shard.builder(), shape, 4), kind.window);
                        });
}

Traced CachedAttention(Shard& shard, const LayerKind& kind, const Tensor& positions,
                       const Heads& heads) {
  return PlainAttention(shard, kind, heads, [&](const Shape& shape) {
    const Tensor position = Pick(positions, 0, {0});
    const Tensor last_place = kind.chunked ? PlaceInChunk(position, kind) : position;
    return IsAtMost(Iota(shard.builder(), shape, 4), Broadcast(last_place, shape));
  });
}

}  // namespace tpuvp::compiler::transformer
