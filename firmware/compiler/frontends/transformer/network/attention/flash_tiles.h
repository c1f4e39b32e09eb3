#pragma once

#include <functional>
#include <optional>

#include "firmware/compiler/frontends/transformer/network/shard.h"

namespace tpuvp::compiler::transformer {

// The loops of a flash kernel: over heads, which a chip's cores share; in those over tiles of
// queries; and in those over the tiles of keys that some query sees. A tile's scores fit VMEM.
class FlashTiles {
 public:
  // Where a tile starts, as i32s: its sequence, KV head, query head and query token.
  using Corner = Tensors;
  using QueryStep = std::function<Tensors(const Corner&, const Tensors& carries)>;
  struct Keys {
    Tensor first;
    // For each score of the tile, unless all are.
    std::optional<Tensor> is_visible;
  };
  using KeyStep = std::function<Tensors(const Keys&, const Tensors& carries)>;

  FlashTiles(const Workload& workload, const LayerKind& kind, const Shape& queries);

  // Sequences are padded to whole tiles.
  int64_t padded_tokens() const { return padded_tokens_; }
  // Of a tile: its sequences, KV heads, query heads and queries.
  const Shape& rows() const { return rows_; }
  // So many turns take the query heads of one KV head.
  int64_t turns_per_kv_head() const { return heads_[2] / rows_[2]; }

  // A turn may write its own part of each carry, and read none.
  Tensors ForEachHead(const Tensors& starts, const QueryStep& step) const;
  Tensors ForEachQueryTile(Corner corner, const Tensors& starts, const QueryStep& step) const;
  Tensors ForEachKeyTile(const Corner& corner, const Tensors& starts, const KeyStep& step) const;

  // The tile of a tensor whose first dimensions are those of the queries, or of the keys.
  Tensor OfQueries(const Tensor& all, const Corner& corner) const;
  Tensor OfKeys(const Tensor& all, const Corner& corner, const Tensor& first_key) const;

 private:
  Tensor IsVisible(const Corner& corner, const Tensor& first_key) const;
  void ChooseTokens(const Workload& workload, int64_t most_scores);
  void ChooseHeads(int cores, int64_t most_heads);
  int64_t TurnsAlong(int dimension) const { return heads_[dimension] / rows_[dimension]; }

  const LayerKind& kind_;
  Shape heads_;
  Shape rows_;
  int64_t keys_ = 0;
  int64_t padded_tokens_ = 0;
};

// A block from `starts` on, which are i32s for the first dimensions.
Tensor BlockAt(const Tensor& all, const Tensors& starts, const Shape& sizes);
Tensor WithBlockAt(const Tensor& all, const Tensors& starts, const Tensor& block);

}  // namespace tpuvp::compiler::transformer
