#include "firmware/compiler/frontends/transformer/network/attention/flash_tiles.h"

#include <algorithm>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/layout.h"
#include "firmware/compiler/frontends/transformer/network/attention/scores.h"
#include "firmware/compiler/frontends/transformer/network/operations.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler::transformer {
namespace {

// A tile on the mask's edge is half wasted, so a query sees about this many.
constexpr int64_t kKeyTilesInView = 8;
constexpr int64_t kFewestMaskedKeys = 512;
constexpr int64_t kMostTileKeys = 2048;
// In a small VMEM, keys and queries shrink together down to this.
constexpr int64_t kLaneKeys = 128;

Positions PositionsFrom(const Tensors& starts, int rank) {
  Positions positions = SamePositions(rank);
  for (size_t i = 0; i < starts.size(); ++i) positions[i].dynamic = starts[i].value();
  return positions;
}

}  // namespace

Tensor BlockAt(const Tensor& all, const Tensors& starts, const Shape& sizes) {
  Shape shape = all.shape();
  std::copy(sizes.begin(), sizes.end(), shape.begin());
  return View(all, shape, PositionsFrom(starts, all.rank()));
}

Tensor WithBlockAt(const Tensor& all, const Tensors& starts, const Tensor& block) {
  return Update(all, block, PositionsFrom(starts, all.rank()));
}

FlashTiles::FlashTiles(const Workload& workload, const LayerKind& kind, const Shape& queries)
    : kind_(kind), heads_(SizesOf(queries, Range(0, kQueryTokens))), rows_(heads_) {
  const int cores = workload.shards.cores;
  // Cores that cannot share the KV heads evenly share the query heads of each.
  if (heads_[0] * heads_[1] % cores != 0 && heads_[2] % cores == 0) rows_[2] /= cores;
  // A score in f32, and its weight and that one's gradient.
  const int64_t most_scores = workload.shards.tile_bytes / (4 + 2 * BytesOf(workload.element));
  ChooseTokens(workload, most_scores / rows_[2]);
  ChooseHeads(cores, most_scores / (rows_[2] * rows_[3] * keys_));
}

// A tile of queries divides a tile of keys.
void FlashTiles::ChooseTokens(const Workload& workload, int64_t most_scores) {
  const int64_t tokens = workload.tokens;
  int64_t most_keys = std::clamp(std::min(tokens, kind_.window) / kKeyTilesInView,
                                 kFewestMaskedKeys, kMostTileKeys);
  while (most_keys > kLaneKeys && most_keys * most_keys > kKeyTilesInView * most_scores)
    most_keys /= 2;
  const int64_t even_keys = RoundUp(CeilDiv(tokens, CeilDiv(tokens, most_keys)), kLaneKeys);
  keys_ = std::min(tokens, workload.query_block.value_or(even_keys));
  padded_tokens_ = RoundUp(tokens, keys_);
  int64_t queries = keys_;
  while (queries * keys_ > most_scores && queries % 2 == 0) queries /= 2;
  rows_.push_back(queries);
}

// Some of one sequence's KV heads, or all those of some sequences: the most that fit and give every
// core as many turns.
void FlashTiles::ChooseHeads(int cores, int64_t most_heads) {
  const int64_t all = heads_[0] * heads_[1];
  int64_t heads = std::clamp<int64_t>(most_heads, 1, all);
  const auto suits = [&] {
    return all % heads == 0 && (heads_[1] % heads == 0 || heads % heads_[1] == 0) &&
           all / heads * turns_per_kv_head() % cores == 0;
  };
  while (heads > 1 && !suits()) --heads;
  rows_[0] = CeilDiv(heads, heads_[1]);
  rows_[1] = heads / rows_[0];
}

Tensors FlashTiles::ForEachHead(const Tensors& starts, const QueryStep& step) const {
  const int64_t turns = TurnsAlong(0) * TurnsAlong(1) * TurnsAlong(2);
  return RepeatIndependently(turns, starts, [&](Tensor turn, const Tensors& carries) {
    Corner corner(rows_.size(), FullLike(turn, 0));
    for (int dimension = kQueryTokens; dimension-- > 0;) {
      corner[dimension] = Remainder(turn, TurnsAlong(dimension)) * rows_[dimension];
      turn = Quotient(turn, TurnsAlong(dimension));
    }
    return step(corner, carries);
  });
}

Tensors FlashTiles::ForEachQueryTile(Corner corner, const Tensors& starts,
                                     const QueryStep& step) const {
  return Repeat(padded_tokens_ / rows_.back(), starts,
                [&](const Tensor& tile, const Tensors& carries) {
                  corner.back() = tile * rows_.back();
                  return step(corner, carries);
                });
}

Tensors FlashTiles::ForEachKeyTile(const Corner& corner, const Tensors& starts,
                                   const KeyStep& step) const {
  const Tensor& query = corner.back();
  const auto masked_step = [&](const Tensor& tile, const Tensors& carries) {
    const Tensor first_key = tile * keys_;
    return step({first_key, IsVisible(corner, first_key)}, carries);
  };
  if (padded_tokens_ == keys_) return masked_step(FullLike(query, 0), starts);
  const Tensor last = Quotient(query, keys_);
  if (kind_.window >= padded_tokens_) {
    // Only the last tile has keys that a query does not see.
    return masked_step(last, Repeat(last, starts, [&](const Tensor& tile, const Tensors& carries) {
                         return step({tile * keys_, std::nullopt}, carries);
                       }));
  }
  const Tensor first = Quotient(
      kind_.chunked ? query - PlaceInChunk(query, kind_) : Maximum(query - (kind_.window - 1), 0),
      keys_);
  return Repeat(last + 1 - first, starts, [&](const Tensor& tile, const Tensors& carries) {
    return masked_step(first + tile, carries);
  });
}

Tensor FlashTiles::OfQueries(const Tensor& all, const Corner& corner) const {
  return BlockAt(all, corner, rows_);
}

Tensor FlashTiles::OfKeys(const Tensor& all, const Corner& corner, const Tensor& first_key) const {
  return BlockAt(all, {corner[0], corner[1], first_key}, {rows_[0], rows_[1], keys_});
}

Tensor FlashTiles::IsVisible(const Corner& corner, const Tensor& first_key) const {
  const Shape shape = Concatenated(rows_, {keys_});
  const Tensor row = Iota(first_key.builder(), shape, kQueryTokens);
  const Tensor age =
      row + Broadcast(corner.back() - first_key, shape) - Iota(row.builder(), shape, 4);
  // Where tiles lie within chunks, no key of a tile is too old.
  if (!kind_.chunked || kind_.window % keys_ == 0) return IsBelow(age, kind_.window);
  return IsAtMost(age, PlaceInChunk(row + Broadcast(corner.back(), shape), kind_));
}

}  // namespace tpuvp::compiler::transformer
