// Prefill and decode. A KV cache is a ring: the token at position p has the place p % places.

#include <algorithm>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/layout.h"
#include "firmware/compiler/frontends/transformer/network/operations.h"
#include "firmware/compiler/frontends/transformer/network/vocabulary.h"
#include "firmware/compiler/frontends/transformer/phases/phases.h"
#include "firmware/compiler/frontends/transformer/phases/stages.h"

namespace tpuvp::compiler::transformer {
namespace {

// A cache is [layer, sequence, KV head, place, element].
constexpr int kCachePlaces = 3;
constexpr double kLargestInt8 = 127;
constexpr double kLargestFp8 = 448;

// One tensor of the KV cache.
struct CachePart {
  int kind = 0;
  std::string name;
  TensorType whole;
};

// In int8, each head of each token has a scale.
std::vector<CachePart> CachePartsOf(const Description& model, const Workload& workload) {
  std::vector<CachePart> parts;
  for (int index = 0; index < static_cast<int>(model.kinds.size()); ++index) {
    const LayerKind& kind = model.kinds[index];
    const auto add = [&](const std::string& name, int64_t heads, int64_t size) {
      Shape shape = {static_cast<int64_t>(kind.stack.size()), workload.batch,
                     std::max(heads, workload.plan.layer_axis().size),
                     std::min(workload.tokens, kind.window), size};
      parts.push_back({index, name, {workload.cache_element, shape}});
      shape.back() = 1;
      if (workload.cache_element == ElementType::kI8)
        parts.push_back({index, name + "_scales", {ElementType::kF32, shape}});
    };
    if (model.latent) {
      add("latent", 1, model.latent->rank + model.latent->rope_size);
    } else {
      for (const char* name : {"k", "v"}) add(name, kind.kv_heads, kind.head_size);
    }
  }
  return parts;
}

// The carries are the activations, then the parts of the cache.
class Inference {
 public:
  explicit Inference(const Job& job)
      : job_(job),
        shard_(job.shard),
        workload_(shard_.workload()),
        parts_(CachePartsOf(shard_.model(), workload_)),
        cache_cuts_{{0, workload_.plan.stage_axis()},
                    {1, workload_.plan.batch_axis()},
                    {2, workload_.plan.layer_axis()}} {}

  void Write() {
    Tensors carries(1);
    for (const CachePart& part : parts_) {
      carries.push_back(decodes() ? shard_.State(NameOf(part), part.whole, cache_cuts_)
                                  : shard_.NewStack({part.whole.element,
                                                     PartShape(part.whole.shape, cache_cuts_)}));
    }
    WeightReader outer(shard_, job_.parameters);
    shard_.Enter("embedding", "embedding");
    carries[0] = Embed(shard_, outer.Get("embedding").value(),
                       Reshape(job_.tokens, {ElementCount(job_.tokens.shape())}));
    carries = ThroughLayers(shard_, Order::kForward, workload_.microbatch_count(), carries,
                            [this](const Tensor& microbatch, const LayerPlace& layer,
                                   Tensors& own) { Layer(microbatch, layer, own); });
    WriteLogits(carries[0], outer);
    for (size_t i = 0; i < parts_.size(); ++i)
      shard_.Result("new." + NameOf(parts_[i]), carries[1 + i], cache_cuts_);
  }

 private:
  // Where a layer's microbatch lies in a cache.
  struct Slab {
    const LayerPlace& layer;
    Tensor first_sequence;
  };

  bool decodes() const { return workload_.phase == Phase::kDecode; }

  std::string NameOf(const CachePart& part) const {
    return "cache." + shard_.model().kinds[part.kind].name + "." + part.name;
  }

  void Layer(const Tensor& microbatch, const LayerPlace& layer, Tensors& carries) {
    const Slab slab{layer, microbatch * workload_.microbatch};
    LayerHooks hooks;
    hooks.cache = [&](const std::string& name, const Tensor& heads) {
      const auto part = std::find_if(parts_.begin(), parts_.end(), [&](const CachePart& one) {
        return one.kind == layer.kind && one.name == name;
      });
      return Quantised(slab, heads, carries.begin() + 1 + (part - parts_.begin()));
    };
    WeightReader weights(shard_, job_.parameters, layer);
    carries[0] =
        WriteLayer(shard_, weights, job_.places[layer.kind], Traced(carries[0]), hooks).value();
  }

  // As Exchange, in the cache's type.
  Tensor Quantised(const Slab& slab, const Tensor& heads, Tensors::iterator cache) {
    const ElementType stored = workload_.cache_element;
    if (stored == heads.element()) return Exchange(slab, heads, *cache);
    const Tensor wide = F32(heads);
    if (stored != ElementType::kI8) {
      return Convert(
          Exchange(slab, Convert(Clamp(-kLargestFp8, wide, kLargestFp8), stored), *cache),
          heads.element());
    }
    const Tensor scales = Barrier(RowReduce("v.fmax", Abs(wide), 1e-30) * (1 / kLargestInt8));
    const Tensor codes =
        Exchange(slab, Convert(Apply("v.round", wide / AlongRows(scales, wide)), stored), *cache);
    const Tensor all_scales =
        Exchange(slab, Reshape(scales, Concatenated(scales.shape(), {1})), cache[1]);
    return Convert(F32(codes) * AlongRows(Pick(all_scales, 3, {0}), codes), heads.element());
  }

  // Writes the tokens that the ring keeps, and gives the slab.
  Tensor Exchange(const Slab& slab, const Tensor& heads, Tensor& cache) {
    Position sequences = Position::Along(0);
    sequences.dynamic = slab.first_sequence.value();
    const auto write = [&](const Tensor& tokens, Position place) {
      place.terms = {{3, 1}};
      cache =
          Update(cache, tokens,
                 {slab.layer.position, sequences, Position::Along(1), place, Position::Along(4)});
    };
    const int64_t places = cache.size(kCachePlaces);
    if (decodes()) {
      const Tensor position = Pick(job_.places[0].positions, 0, {0});
      write(heads, At(Remainder(position, places)));
    } else {
      const int64_t tokens = heads.size(3);
      const int64_t wrapped = tokens % places;
      write(SliceAlong(heads, 3, tokens - places, places - wrapped), {wrapped});
      write(SliceAlong(heads, 3, tokens - wrapped, wrapped), {0});
    }
    return View(cache, {heads.size(0), heads.size(1), places, heads.size(4)},
                {slab.layer.position, sequences, Position::Along(1), Position::Along(2),
                 Position::Along(3)});
  }

  // Of each sequence's last token, with the first of the likeliest words.
  void WriteLogits(const Tensor& rows, WeightReader& outer) {
    const Axis words = workload_.plan.vocabulary_axis();
    const Cut sequences{0, workload_.plan.batch_axis()};
    shard_.Enter("logits", "projection");
    const Tensor all = SplitDimension(rows, 0, workload_.own_batch());
    const Traced last(Pick(all, 1, {all.size(1) - 1}));
    const Traced gains = outer.Get("final_norm");
    const Tensor logits = Logits(shard_, last, gains, outer.Get(job_.output_table())).value();
    shard_.Enter("next_tokens", "sampling");
    const Tensor wide = F32(logits);
    const Tensor best = shard_.AllReduce("v.fmax", RowReduce("v.fmax", wide, -3e38), words);
    const Tensor is_best = wide == AlongRows(best, wide);
    const Tensor candidates = Select(is_best, WordsOf(shard_, logits), INT32_MAX);
    shard_.Result("next_tokens",
                  shard_.AllReduce("v.min", RowReduce("v.min", candidates, INT32_MAX), words),
                  {sequences});
    shard_.Result("logits", logits, {sequences, {1, words}});
  }

  const Job& job_;
  Shard& shard_;
  const Workload& workload_;
  std::vector<CachePart> parts_;
  Cuts cache_cuts_;
};

}  // namespace

void WriteInference(const Job& job) { Inference(job).Write(); }

}  // namespace tpuvp::compiler::transformer
