#include "firmware/compiler/frontends/transformer/network/vocabulary.h"

#include <cmath>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/indexing.h"
#include "firmware/compiler/frontends/tensor/layout.h"
#include "firmware/compiler/frontends/transformer/network/operations.h"

namespace tpuvp::compiler::transformer {
namespace {

Tensor FirstWord(Shard& shard, const Shape& shape) {
  const Axis axis = shard.plan().vocabulary_axis();
  const int64_t words_per_chip = shard.model().vocabulary / axis.size;
  return Broadcast(shard.PlaceOn(axis) * words_per_chip, shape);
}

IndexMap RowForEachToken() { return {{1}, {0}, {0}, {}, {}, 1}; }

Tensor ScaledAsEmbeddings(const Description& model, const Tensor& rows) {
  return model.scale_embeddings ? rows * std::sqrt(model.width) : rows;
}

}  // namespace

Tensor Embed(Shard& shard, const Tensor& table, const Tensor& tokens) {
  shard.Enter("embedding", "embedding");
  const Tensor own = tokens - FirstWord(shard, tokens.shape());
  const Tensor gathered = Gather(table, own, RowForEachToken(), {1, table.size(1)});
  const Tensor rows = ScaledAsEmbeddings(shard.model(), Convert(gathered, shard.element()));
  const Tensor is_here = AlongRows(IsBelow(own, table.size(0)), rows);
  return shard.AllReduce("v.fadd", Select(is_here, rows, 0), shard.plan().vocabulary_axis());
}

Tensor AddEmbeddingGradient(Shard& shard, const Tensor& of_table, const Tensor& tokens,
                            const Tensor& of_rows) {
  shard.Enter("embedding", "embedding");
  return Scatter({of_table}, tokens - FirstWord(shard, tokens.shape()),
                 {ScaledAsEmbeddings(shard.model(), F32(of_rows))}, RowForEachToken(),
                 [](const Tensors& pair) { return Tensors{pair[0] + pair[1]}; })[0];
}

Traced Logits(Shard& shard, const Traced& x, const Traced& gains, const Traced& table) {
  const Description& model = shard.model();
  shard.Enter("final_norm", "norm");
  const Traced normed =
      Fork(shard, RmsNorm(shard, x, gains, model.norm_epsilon), shard.plan().vocabulary_axis());
  shard.Enter("logits", "projection");
  const Traced logits = ProductWithRows(shard, normed, table);
  return model.logit_cap > 0 ? SoftCap(shard, logits, model.logit_cap) : Stored(shard, logits);
}

Tensor WordsOf(Shard& shard, const Tensor& logits) {
  const Tensor first = FirstWord(shard, logits.shape());
  return Iota(shard.builder(), logits.shape(), 1) + first;
}

}  // namespace tpuvp::compiler::transformer
