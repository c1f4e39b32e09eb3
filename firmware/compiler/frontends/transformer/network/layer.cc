#include "firmware/compiler/frontends/transformer/network/layer.h"

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/layout.h"
#include "firmware/compiler/frontends/transformer/network/experts/experts.h"
#include "firmware/compiler/frontends/transformer/network/operations.h"

namespace tpuvp::compiler::transformer {
namespace {

// transformers gives these norms no epsilon of the model's.
constexpr double kLatentNormEpsilon = 1e-6;

class LayerWriter {
 public:
  LayerWriter(Shard& shard, WeightReader& weights, const TokenPlaces& places,
              const LayerHooks& hooks)
      : shard_(shard),
        model_(shard.model()),
        kind_(model_.kinds[weights.layer().kind]),
        weights_(weights),
        places_(places),
        hooks_(hooks),
        chips_(shard.plan().layer_axis()) {}

  Traced Write(Traced x) {
    const Traced normed = Fork(shard_, Norm("attention_norm", x), chips_);
    const Traced attended = model_.latent ? LatentAttend(normed) : Attend(normed);
    x = AddTo(x, "attention", Product("o", attended), "o");
    const Traced input = Fork(shard_, Norm("mlp_norm", x), chips_);
    x = AddTo(x, "mlp", kind_.has_experts() ? MixtureOfExperts(input) : DenseMlp("", input),
              "down");
    if (!model_.layer_scale) return x;
    return Times(shard_, x, Traced(Broadcast(weights_.Get("scale").value(), x.value().shape())));
  }

 private:
  bool decodes() const { return shard_.workload().phase == Phase::kDecode; }
  int64_t own_heads() const { return model_.heads / chips_.size; }

  // One that has no weights has gains of 1.
  Traced Norm(const std::string& name, const Traced& x, std::optional<double> epsilon = {}) {
    shard_.Enter(name, "norm");
    const Traced gains =
        weights_.Find(name)
            ? weights_.Get(name)
            : Traced(Full(shard_.builder(), {ElementType::kF32, {x.value().shape().back()}}, 1));
    return RmsNorm(shard_, x, gains, epsilon.value_or(model_.norm_epsilon));
  }

  Traced Product(const std::string& name, const Traced& x) {
    shard_.Enter(name, "projection");
    const Traced frozen = transformer::Product(shard_, x, weights_.Get(name));
    if (!weights_.Find(name + ".a")) return frozen;
    shard_.Enter(name, "lora");
    const Traced narrow = transformer::Product(shard_, x, weights_.Get(name + ".a"));
    return Plus(shard_, frozen, transformer::Product(shard_, narrow, weights_.Get(name + ".b")));
  }

  // What follows the matrix of that name, once its output is whole.
  Traced Finish(const std::string& name, Traced y) {
    if (weights_.Find(name + "_bias")) y = PlusRow(shard_, y, weights_.Get(name + "_bias"));
    return hooks_.keep ? hooks_.keep(name, y) : y;
  }

  Traced Project(const std::string& name, const Traced& x) {
    return Finish(name, Product(name, x));
  }

  Traced AddTo(const Traced& residual, const std::string& name, const Traced& partial,
               const std::string& last_matrix) {
    shard_.Enter(name + "_residual", "elementwise");
    const Traced sum = Finish(last_matrix, Join(shard_, partial, chips_));
    return Plus(shard_, residual, model_.post_norms ? Norm(name + "_post_norm", sum) : sum);
  }

  // [sequence, token, KV head, query head, element]
  Traced AsHeads(const Traced& flat, int64_t kv_heads, int64_t size) {
    const int64_t tokens = places_.positions.size(0);
    const Shape shape = {flat.value().size(0) / tokens, tokens, kv_heads,
                         flat.value().size(1) / kv_heads / size, size};
    return Reshaped(shard_, Stored(shard_, flat), shape);
  }

  Traced Normed(const std::string& name, const Traced& heads) {
    return Stored(shard_, Norm(name + "_norm", heads));
  }

  Traced Turned(const std::string& name, const Traced& heads) {
    const bool is_normed = model_.qk_norm || (model_.plain_qk_norm && kind_.rope);
    const Traced arranged = TokensAfterHeads(shard_, is_normed ? Normed(name, heads) : heads);
    shard_.Enter(name, "rope");
    if (kind_.rope) return Rotate(shard_, arranged, *places_.rotation);
    if (name != "q" || !model_.temperature) return arranged;
    const Tensor periods =
        Apply("v.floor", (F32(places_.positions) + 1) / model_.temperature->period);
    const Tensor gains = Barrier(Apply("v.log", periods + 1) * model_.temperature->gain + 1);
    const Shape rows = SizesOf(arranged.value().shape(), Range(0, 4));
    return Stored(shard_, ScaleRows(shard_, arranged, Traced(Broadcast(gains, rows, {3}))));
  }

  Tensor Cache(const std::string& part, const Traced& heads) {
    shard_.Enter("cache", "cache_update");
    return hooks_.cache ? hooks_.cache(part, heads.value()) : Tensor();
  }

  Traced Attend(const Traced& x) {
    const int64_t kv_heads = kind_.kv_heads / shard_.plan().kv_axis(kind_.kv_heads).size;
    const auto heads_of = [&](const char* name) {
      return AsHeads(Project(name, x), kv_heads, kind_.head_size);
    };
    const Traced q = heads_of("q");
    const Traced k = heads_of("k");
    const Traced v = kind_.values_from_keys ? k : heads_of("v");
    const Traced queries = Turned("q", q);
    const Traced keys = Turned("k", k);
    const Traced values = TokensAfterHeads(shard_, model_.v_norm ? Normed("v", v) : v);
    const Tensor all_keys = Cache("k", keys);
    const Tensor all_values = Cache("v", values);
    std::optional<Traced> sinks;
    if (model_.sinks) sinks = weights_.Get("sinks");
    if (!decodes()) return CausalAttention(shard_, kind_, {queries, keys, values, sinks});
    return CachedAttention(shard_, kind_, places_.positions,
                           {queries, Traced(all_keys), Traced(all_values), sinks});
  }

  Traced LatentAttend(const Traced& x) {
    const LatentAttention& sizes = *model_.latent;
    const auto compressed = [&](const std::string& name) {
      return Stored(shard_, Norm(name + "_norm", Project(name, x), kLatentNormEpsilon));
    };
    const auto heads_of = [&](const std::string& name, const Traced& from, int64_t size) {
      return TokensAfterHeads(shard_, AsHeads(Project(name, from), own_heads(), size));
    };
    const std::string q_name = sizes.query_rank > 0 ? "q_b" : "q";
    const Traced q_input = sizes.query_rank > 0 ? compressed("q_a") : x;
    const Traced q = heads_of(q_name, q_input, kind_.head_size);
    const Traced q_rope =
        Turned("q", AsHeads(Project(q_name + "_rope", q_input), own_heads(), sizes.rope_size));
    const Traced latent = compressed("kv_a");
    const Traced k_rope = Turned("k", AsHeads(Project("k_rope", x), 1, sizes.rope_size));
    const Tensor cache =
        Cache("latent",
              SideBySide(shard_, TokensAfterHeads(shard_, AsHeads(latent, 1, sizes.rank)), k_rope));
    if (decodes()) return AbsorbedAttend(q.value(), q_rope.value(), cache);
    const Traced k = heads_of("k", latent, kind_.head_size);
    const Traced v = heads_of("v", latent, sizes.value_size);
    shard_.Enter("heads", "rope");
    const Traced keys = SideBySide(shard_, k, ForEachHead(shard_, k_rope, own_heads()));
    return CausalAttention(shard_, kind_, {SideBySide(shard_, q, q_rope), keys, v, {}});
  }

  // A decode applies the keys' matrix to its one query and the values' to its one output, and so
  // attends to the cache as it is: one KV head, of which the values are the first part.
  Traced AbsorbedAttend(const Tensor& q, const Tensor& q_rope, const Tensor& cache) {
    const int64_t sequences = q.size(0);
    const int64_t rank = model_.latent->rank;
    const auto by_head = [&](const char* name, const Tensor& x, int contracted) {
      shard_.Enter(name, "projection");
      const Tensor matrices = SplitDimension(weights_.Get(name).value(), 1, own_heads());
      const Tensor heads = Reshape(x, {sequences, own_heads(), matrices.size(contracted)});
      return Transpose(Multiply(heads, matrices, {{1}, {1}, {2}, {contracted}}, x.element()),
                       {1, 0, 2});
    };
    const auto as_queries = [&](const Tensor& x) {
      return Reshape(x, {sequences, 1, own_heads(), 1, x.shape().back()});
    };
    const Traced queries(Concatenate({as_queries(by_head("k", q, 2)), as_queries(q_rope)}, 4));
    const Traced mixed =
        CachedAttention(shard_, kind_, places_.positions,
                        {queries, Traced(cache), Traced(SliceAlong(cache, 3, 0, rank)), {}});
    return Traced(MergeDimensions(by_head("v", mixed.value(), 0), 1));
  }

  // This chip's share of the sum.
  Traced DenseMlp(const std::string& prefix, const Traced& x) {
    return Mlp(shard_, x, [&](const std::string& name, const Traced& input) {
      return name == "down" ? Product(prefix + name, input) : Project(prefix + name, input);
    });
  }

  Traced RouterLogits(const std::string& name, const Traced& x) {
    shard_.Enter(name, "routing");
    const Traced logits = WideProduct(shard_, x, weights_.Get(name));
    if (!weights_.Find(name + "_bias")) return Stored(shard_, logits);
    return Stored(shard_, PlusRow(shard_, logits, weights_.Get(name + "_bias")));
  }

  Traced MixtureOfExperts(const Traced& input) {
    const Experts& experts = model_.experts;
    const Traced x = Stored(shard_, input);
    const Traced logits = RouterLogits("router", x);
    std::optional<Tensor> offsets;
    if (experts.biased_choice) offsets = weights_.Get("router_offsets").value();
    const Traced routed = RoutedExperts(shard_, weights_, x, RouteOf(shard_, logits, offsets));
    if (experts.shared_width == 0) return routed;
    Traced shared = DenseMlp("shared.", x);
    if (experts.gated_shared) {
      const Traced gates = Reshaped(shard_, RouterLogits("shared.router", x), {x.value().size(0)});
      shared = ScaleRows(shard_, shared, Sigmoid(shard_, gates));
    }
    return Plus(shard_, routed, shared);
  }

  Shard& shard_;
  const Description& model_;
  const LayerKind& kind_;
  WeightReader& weights_;
  const TokenPlaces& places_;
  const LayerHooks& hooks_;
  Axis chips_;
};

}  // namespace

Traced WriteLayer(Shard& shard, WeightReader& weights, const TokenPlaces& places, const Traced& x,
                  const LayerHooks& hooks) {
  shard.SetScope(shard.model().kinds[weights.layer().kind].name + "/");
  return LayerWriter(shard, weights, places, hooks).Write(x);
}

}  // namespace tpuvp::compiler::transformer
