// Prefill and decode. A KV cache is a ring: the token at position p has the place p % places.

#include <algorithm>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/layout.h"
#include "firmware/compiler/frontends/transformer/operations.h"
#include "firmware/compiler/frontends/transformer/phases.h"

namespace tpuvp::compiler::transformer {
namespace {

// A cache is [layer, sequence, KV head, place, element].
constexpr int kCacheHeads = 2;
constexpr int kCachePlaces = 3;

// The carries are the activations, then the keys and the values of each kind.
size_t KeysOf(int kind) { return 1 + 2 * kind; }

std::string CacheName(const Job& job, size_t carry) {
  return "cache." + job.model.kinds[(carry - 1) / 2].name + (carry % 2 == 1 ? ".k" : ".v");
}

TensorType CacheType(const Job& job, const LayerKind& kind, int64_t heads) {
  return {job.shard.element(),
          {kind.layer_count, job.workload.batch, heads, std::min(job.workload.tokens, kind.window),
           kind.head_size}};
}

// Writes consecutive tokens of `heads` from a place on.
Tensor WriteCache(const Tensor& cache, const LayerPlace& layer, const Tensor& heads,
                  Position place) {
  place.terms = {{3, 1}};
  return Update(
      cache, heads,
      {layer.position, Position::Along(0), Position::Along(1), place, Position::Along(4)});
}

Tensor KeepLastTokens(const Tensor& cache, const LayerPlace& layer, const Tensor& heads) {
  const int64_t places = cache.size(kCachePlaces);
  const int64_t tokens = heads.size(3);
  const int64_t wrapped = tokens % places;
  const Tensor older = SliceAlong(heads, 3, tokens - places, places - wrapped);
  const Tensor newer = SliceAlong(heads, 3, tokens - wrapped, wrapped);
  return WriteCache(WriteCache(cache, layer, older, {wrapped}), layer, newer, {0});
}

// The first of the likeliest tokens.
Tensor GreedyTokens(const Job& job, const Tensor& logits) {
  job.shard.Enter("next_tokens", "sampling");
  const Tensor wide = F32(logits);
  const Tensor best = job.shard.OverChips("v.fmax", RowReduce("v.fmax", wide, -3e38));
  const Tensor is_best = wide == AlongRows(best, wide);
  const Tensor candidates = Select(is_best, job.network.TokensOf(logits), INT32_MAX);
  return job.shard.OverChips("v.min", RowReduce("v.min", candidates, INT32_MAX));
}

void WriteResults(const Job& job, const Tensors& carries) {
  job.shard.SetScope("");
  const Tensor sequences = SplitDimension(carries[0], 0, job.workload.batch);
  const Tensor last = Pick(sequences, 1, {sequences.size(1) - 1});
  const Tensor logits = job.network.Logits(Traced(last)).value();
  job.shard.Result("next_tokens", GreedyTokens(job, logits));
  job.shard.Result("logits", logits, {1, job.shard.chips()});
  for (size_t i = 1; i < carries.size(); ++i) {
    job.shard.Result("new." + CacheName(job, i), carries[i], {kCacheHeads, job.shard.chips()});
  }
}

}  // namespace

void WritePrefill(const Job& job) {
  Shard& shard = job.shard;
  Tensors starts = {job.network.Embed(MergeDimensions(job.tokens, 0))};
  for (const LayerKind& kind : job.model.kinds) {
    const TensorType type =
        CacheType(job, kind, std::max<int64_t>(kind.kv_heads / shard.chips(), 1));
    for (int i = 0; i < 2; ++i) starts.push_back(Undefined(shard.builder(), type));
  }
  const auto step = [&](const LayerPlace& layer, Tensors& carries) {
    const LayerKind& kind = job.model.kinds[layer.kind];
    const auto attend = [&](const Traced& queries, const Traced& keys, const Traced& values) {
      const size_t cache = KeysOf(layer.kind);
      shard.Enter("cache", "cache_update");
      carries[cache] = KeepLastTokens(carries[cache], layer, keys.value());
      carries[cache + 1] = KeepLastTokens(carries[cache + 1], layer, values.value());
      return CausalAttention(shard, kind, job.workload.query_block, queries, keys, values);
    };
    shard.SetScope(kind.name + "/");
    carries[0] = job.network.Layer(layer, Traced(carries[0]), attend).value();
  };
  WriteResults(job, ForEachLayer(job.model, Order::kForward, starts, step));
}

void WriteDecode(const Job& job, const Tensor& position) {
  Shard& shard = job.shard;
  Tensors starts(1);
  for (const LayerKind& kind : job.model.kinds) {
    const TensorType type = CacheType(job, kind, std::max(kind.kv_heads, shard.chips()));
    for (int i = 0; i < 2; ++i) {
      starts.push_back(shard.Argument(CacheName(job, starts.size()), type,
                                      {kCacheHeads, shard.chips()}, /*donated=*/true));
    }
  }
  starts[0] = job.network.Embed(job.tokens);
  const auto step = [&](const LayerPlace& layer, Tensors& carries) {
    const LayerKind& kind = job.model.kinds[layer.kind];
    const auto attend = [&](const Traced& queries, const Traced& keys, const Traced& values) {
      Tensor& key_cache = carries[KeysOf(layer.kind)];
      Tensor& value_cache = carries[KeysOf(layer.kind) + 1];
      shard.Enter("cache", "cache_update");
      const Tensor places = FullLike(position, key_cache.size(kCachePlaces));
      const Position place{0, {}, Lane("v.remu", ElementType::kI32, {position, places}).value()};
      key_cache = WriteCache(key_cache, layer, keys.value(), place);
      value_cache = WriteCache(value_cache, layer, values.value(), place);
      const Tensor all_keys = layer.Read(key_cache);
      return Traced(CachedAttention(shard, kind, position, queries.value(), all_keys,
                                    layer.Read(value_cache)));
    };
    shard.SetScope(kind.name + "/");
    carries[0] = job.network.Layer(layer, Traced(carries[0]), attend).value();
  };
  WriteResults(job, ForEachLayer(job.model, Order::kForward, starts, step));
}

}  // namespace tpuvp::compiler::transformer
