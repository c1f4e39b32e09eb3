#include "firmware/compiler/frontends/transformer/network/attention/flash.h"

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/layout.h"
#include "firmware/compiler/frontends/tensor/reduction.h"
#include "firmware/compiler/frontends/transformer/network/attention/flash_tiles.h"
#include "firmware/compiler/frontends/transformer/network/attention/scores.h"
#include "firmware/compiler/frontends/transformer/network/operations.h"

namespace tpuvp::compiler::transformer {
namespace {

class FlashKernel {
 public:
  FlashKernel(Shard& shard, const LayerKind& kind, const Heads& heads)
      : shard_(shard),
        kind_(kind),
        tiles_(shard.workload(), kind, heads.queries.value().shape()),
        queries_(Padded(heads.queries.value(), kQueryTokens)),
        keys_(Padded(Pick(heads.keys.value(), 2, {0}), kKeyTokens)),
        values_(Padded(Pick(heads.values.value(), 2, {0}), kKeyTokens)) {
    const Shape rows = SizesOf(queries_.shape(), Range(0, 4));
    if (heads.sinks) {
      sinks_ = Broadcast(SplitDimension(F32(heads.sinks->value()), 0, rows[1]), rows, {1, 2});
    }
    const Tensors results = tiles_.ForEachHead(
        {Unwritten(shard.element(), {rows[0], rows[3], rows[1], rows[2], values_.size(3)}),
         Unwritten(kF32, rows)},
        [this](const Corner& heads_corner, const Tensors& starts) {
          return tiles_.ForEachQueryTile(
              heads_corner, starts,
              [this](const Corner& corner, const Tensors& all) { return Attend(corner, all); });
        });
    outputs_ = results[0];
    log_totals_ = results[1];
  }

  // [sequence, token, KV head, query head, element]
  Tensor outputs() const { return Unpadded(outputs_, 1); }

  // Of the queries, keys, values and any sinks.
  Tensors Gradients(const Tensor& of_outputs) const {
    shard_.Enter("softmax", "softmax");
    const Tensor given = HeadsFirst(Barrier(Padded(of_outputs, 1)));
    const Tensor means = Barrier(RowSum(F32(given) * F32(HeadsFirst(outputs_))));
    Tensors sums = {Unwritten(shard_.element(), queries_.shape())};
    for (const Tensor& x : {keys_, values_}) {
      sums.push_back(Unwritten(shard_.element(), {x.size(0), x.size(1), tiles_.turns_per_kv_head(),
                                                  x.size(2), x.size(3)}));
    }
    sums = tiles_.ForEachHead(sums, [&](const Corner& corner, const Tensors& all) {
      return GradientsOfHeads(corner, given, means, all);
    });
    sums = {Unpadded(sums[0], kQueryTokens), OfAllTurns(sums[1]), OfAllTurns(sums[2])};
    // A sink has a weight, and a value of 0.
    if (sinks_) {
      const Tensor weights = Apply("v.exp", *sinks_ - log_totals_);
      sums.push_back(MergeDimensions(-Sum(weights * means, {0, kQueryTokens}), 0));
    }
    return sums;
  }

 private:
  using Corner = FlashTiles::Corner;
  using Keys = FlashTiles::Keys;
  static constexpr ElementType kF32 = ElementType::kF32;

  // A tile of queries, in the backward pass.
  struct Rows {
    Corner corner;
    Tensor queries;
    Tensor of_outputs;
    Tensor log_totals;
    // Of the gradients of a row's weights, by those weights.
    Tensor means;
  };

  Tensor Unwritten(ElementType element, const Shape& shape) const {
    return Undefined(shard_.builder(), {element, shape});
  }
  Tensor Zeros(const Shape& shape) const { return Full(shard_.builder(), {kF32, shape}, 0); }

  // No real query sees the padding.
  Tensor Padded(const Tensor& x, int dimension) const {
    const int64_t extra = tiles_.padded_tokens() - x.size(dimension);
    if (extra == 0) return x;
    return PadAlong(x, Full(x.builder(), {x.element(), {}}, 0), dimension, {0, extra});
  }
  Tensor Unpadded(const Tensor& x, int dimension) const {
    return SliceAlong(x, dimension, 0, shard_.workload().tokens);
  }

  // From the part of each turn that took a KV head.
  Tensor OfAllTurns(const Tensor& parts) const {
    if (parts.size(2) == 1) return Unpadded(parts, kQueryTokens);
    const Tensor sum = Convert(Sum(F32(parts), {2}), parts.element());
    return Unpadded(SplitDimension(sum, 2, 1), kQueryTokens);
  }

  // A sink is the first score of its rows.
  Tensors Attend(const Corner& corner, const Tensors& all) const {
    shard_.Enter("scores", "attention");
    const Tensor queries = Barrier(tiles_.OfQueries(queries_, corner));
    const Tensor zeros = Zeros(tiles_.rows());
    const Tensors state = tiles_.ForEachKeyTile(
        corner,
        {sinks_ ? tiles_.OfQueries(*sinks_, corner) : FullLike(zeros, kHiddenScore),
         FullLike(zeros, sinks_ ? 1 : 0), Zeros(Concatenated(tiles_.rows(), {values_.size(3)}))},
        [&](const Keys& seen, const Tensors& before) {
          return AddKeys(queries, corner, seen, before);
        });
    const Tensor output = Convert(state[2] * AlongRows(1 / state[1], state[2]), shard_.element());
    return {WithBlockAt(all[0], {corner[0], corner[3], corner[1], corner[2]}, TokensFirst(output)),
            WithBlockAt(all[1], corner, state[0] + Apply("v.log", state[1]))};
  }

  // The state is each row's peak so far, its total of exp(score - peak), and its values summed by
  // those.
  Tensors AddKeys(const Tensor& queries, const Corner& corner, const Keys& seen,
                  const Tensors& state) const {
    shard_.Enter("scores", "attention");
    const Tensor scores = Barrier(MaskedScores(
        ScoresOf(queries, tiles_.OfKeys(keys_, corner, seen.first), kF32), seen.is_visible, kind_));
    shard_.Enter("softmax", "softmax");
    const Tensor peak = Maximum(state[0], RowReduce("v.fmax", scores, kHiddenScore));
    const Tensor powers =
        Barrier(Convert(Apply("v.exp", scores - AlongRows(peak, scores)), shard_.element()));
    const Tensor kept = Apply("v.exp", state[0] - peak);
    const Tensor total = state[1] * kept + RowSum(F32(powers));
    shard_.Enter("weighted_values", "attention");
    const Tensor added = SumOverKeys(powers, tiles_.OfKeys(values_, corner, seen.first), kF32);
    return {peak, total, state[2] * AlongRows(kept, added) + added};
  }

  Tensors GradientsOfHeads(const Corner& heads, const Tensor& given, const Tensor& means,
                           Tensors all) const {
    const Shape of_heads = {tiles_.rows()[0], tiles_.rows()[1], tiles_.padded_tokens()};
    const Tensors sums = tiles_.ForEachQueryTile(
        heads,
        {all[0], Zeros(Concatenated(of_heads, {keys_.size(3)})),
         Zeros(Concatenated(of_heads, {values_.size(3)}))},
        [&](const Corner& corner, const Tensors& before) {
          shard_.Enter("scores", "attention");
          const auto tile = [&](const Tensor& x) { return Barrier(tiles_.OfQueries(x, corner)); };
          const Rows rows{corner, tile(queries_), tile(given), tile(log_totals_), tile(means)};
          Tensors after =
              tiles_.ForEachKeyTile(corner, {Zeros(rows.queries.shape()), before[1], before[2]},
                                    [&](const Keys& seen, const Tensors& carries) {
                                      return AddGradients(rows, seen, carries);
                                    });
          after[0] = WithBlockAt(before[0], corner, Scaled(after[0]));
          return after;
        });
    const Tensors place = {heads[0], heads[1], Quotient(heads[2], tiles_.rows()[2])};
    return {sums[0], WithBlockAt(all[1], place, SplitDimension(Scaled(sums[1]), 2, 1)),
            WithBlockAt(all[2], place, SplitDimension(Convert(sums[2], shard_.element()), 2, 1))};
  }

  // The scores' scale is left out of their gradient, which is far larger than these.
  Tensor Scaled(const Tensor& sum) const {
    return Convert(sum * kind_.score_scale, shard_.element());
  }

  // The sums are the gradients of the tile's queries, and of all keys and values of its heads.
  Tensors AddGradients(const Rows& rows, const Keys& seen, const Tensors& sums) const {
    const Tensor keys = tiles_.OfKeys(keys_, rows.corner, seen.first);
    const Tensor values = tiles_.OfKeys(values_, rows.corner, seen.first);
    const Tensor zero = FullLike(seen.first, 0);
    const auto plus = [&](const Tensor& sum, const Tensor& part) {
      return WithBlockAt(sum, {zero, zero, seen.first},
                         part + tiles_.OfKeys(sum, {zero, zero}, seen.first));
    };
    shard_.SetPass("recompute/");
    shard_.Enter("scores", "attention");
    const Tensor scores = ScoresOf(rows.queries, keys, kF32);
    const Tensor masked = MaskedScores(scores, seen.is_visible, kind_);
    const Tensor weights = Barrier(
        Convert(Apply("v.exp", masked - AlongRows(rows.log_totals, masked)), shard_.element()));
    shard_.SetPass("backward/");
    shard_.Enter("weighted_values", "attention");
    const Tensor of_values = plus(sums[2], SumOverQueries(weights, rows.of_outputs));
    const Tensor of_weights = ScoresOf(rows.of_outputs, values, kF32);
    Tensor gradient = (of_weights - AlongRows(rows.means, of_weights)) * F32(weights);
    if (kind_.score_cap > 0) {
      const Tensor share = CappedShare(Barrier(scores), kind_);
      gradient = gradient * (1 - share * share);
    }
    const Tensor of_scores = Barrier(Convert(gradient, shard_.element()));
    shard_.Enter("scores", "attention");
    return {SumOverKeys(of_scores, keys, kF32) + sums[0],
            plus(sums[1], SumOverQueries(of_scores, rows.queries)), of_values};
  }

  Shard& shard_;
  const LayerKind& kind_;
  FlashTiles tiles_;
  Tensor queries_;
  Tensor keys_;
  Tensor values_;
  // These three have an entry for each query.
  std::optional<Tensor> sinks_;
  Tensor outputs_;
  Tensor log_totals_;
};

}  // namespace

Traced FlashAttention(Shard& shard, const LayerKind& kind, const Heads& heads) {
  shard.Enter("scores", "attention");
  const FlashKernel kernel(shard, kind, heads);
  const Tensor outputs = kernel.outputs();
  std::vector<Traced> operands = {heads.queries, heads.keys, heads.values};
  if (heads.sinks) operands.push_back(*heads.sinks);
  return shard.Trace(AsRows(outputs), operands, [kernel, outputs](const Tensor& given) {
    return kernel.Gradients(Reshape(given, outputs.shape()));
  });
}

}  // namespace tpuvp::compiler::transformer
