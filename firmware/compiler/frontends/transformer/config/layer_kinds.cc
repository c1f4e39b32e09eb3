#include "firmware/compiler/frontends/transformer/config/layer_kinds.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <tuple>

#include "support/spelling.h"

namespace tpuvp::compiler::transformer {
namespace {

enum class Span : uint8_t { kFull, kSliding, kChunked };
constexpr std::pair<std::string_view, Span> kLayerTypes[] = {{"full_attention", Span::kFull},
                                                             {"sliding_attention", Span::kSliding},
                                                             {"chunked_attention", Span::kChunked}};

// What the file says of one layer by its number.
struct LayerChoice {
  Span span = Span::kFull;
  bool has_rope = true;
  bool has_experts = false;
};

bool Lists(const std::vector<double>& numbers, int64_t number) {
  return std::count(numbers.begin(), numbers.end(), number) != 0;
}

// In spite of its name, no_rope_layers has a 1 for each layer with RoPE.
void ChooseRopes(const JsonKeys& keys, std::vector<LayerChoice>& layers) {
  const std::optional<int64_t> period = keys.Whole("no_rope_layer_interval", 1, INT32_MAX);
  const std::vector<double> flags = keys.Numbers("no_rope_layers");
  if (!flags.empty() && flags.size() < layers.size()) {
    keys.Fail("no_rope_layers",
              fmt::format("must have a number for each of the {} layers", layers.size()));
  }
  for (size_t i = 0; i < layers.size(); ++i) {
    layers[i].has_rope = flags.empty() ? !period || (i + 1) % *period != 0 : flags[i] != 0;
  }
}

void ChooseSpans(const JsonKeys& keys, std::vector<LayerChoice>& layers) {
  const int64_t count = layers.size();
  if (const JsonValue* types = keys.Find("layer_types")) {
    if (types->kind != JsonValue::Kind::kList || types->items.size() != layers.size()) {
      keys.Fail("layer_types", fmt::format("must list the type of each of the {} layers", count));
    }
    for (int64_t i = 0; i < count; ++i) {
      layers[i].span = keys.Choose("layer_types", LowerCase(types->items[i].text), kLayerTypes);
    }
  } else if (keys.Find("attention_chunk_size")) {
    for (LayerChoice& layer : layers) layer.span = layer.has_rope ? Span::kChunked : Span::kFull;
  } else if (keys.Find("sliding_window") && keys.Flag("use_sliding_window").value_or(true)) {
    const int64_t period = keys.Whole("sliding_window_pattern", 1, kMaxLayers).value_or(count + 1);
    const int64_t border = keys.Whole("max_window_layers", 0, kMaxLayers).value_or(0);
    const bool come_first = keys.Find("windows_come_first") != nullptr;
    for (int64_t i = 0; i < count; ++i) {
      if ((i < border) == come_first && (i + 1) % period != 0) layers[i].span = Span::kSliding;
    }
  }
  if (keys.Find("last_layer_is_full")) layers.back().span = Span::kFull;
}

void ChooseExperts(const JsonKeys& keys, std::vector<LayerChoice>& layers) {
  const int64_t first = keys.Whole("first_k_dense_replace", 0, INT32_MAX).value_or(0);
  const char* step_key =
      keys.Find("decoder_sparse_step") ? "decoder_sparse_step" : "interleave_moe_layer_step";
  const int64_t step = keys.Whole(step_key, 1, INT32_MAX).value_or(1);
  const std::vector<double> dense = keys.Numbers("mlp_only_layers");
  const std::vector<double> sparse = keys.Numbers("moe_layers");
  for (int64_t i = 0; i < static_cast<int64_t>(layers.size()); ++i) {
    layers[i].has_experts = keys.Find("moe_layers")
                                ? Lists(sparse, i)
                                : i >= first && (i + 1) % step == 0 && !Lists(dense, i);
  }
}

// For each layer, the keys that per_layer_config changes there, or null.
std::vector<const JsonValue*> ReadOverrides(const JsonKeys& keys, size_t layer_count) {
  constexpr std::string_view kMayDiffer[] = {"head_dim", "num_key_value_heads", "sliding_window",
                                             "intermediate_size"};
  constexpr char kKey[] = "per_layer_config";
  std::vector<const JsonValue*> overrides(layer_count);
  if (!keys.Object(kKey)) return overrides;
  for (const JsonValue& layer : keys.Find(kKey)->items) {
    size_t index = layer_count;
    const char* end = layer.key.data() + layer.key.size();
    if (std::from_chars(layer.key.data(), end, index).ptr != end || index >= layer_count ||
        overrides[index] || layer.kind != JsonValue::Kind::kObject) {
      keys.Fail(kKey, fmt::format("has '{:.40}'; expected layers from 0 to {}, each once and with "
                                  "an object of keys",
                                  layer.key, layer_count - 1));
    }
    for (const JsonValue& item : layer.items) {
      if (std::count(std::begin(kMayDiffer), std::end(kMayDiffer), LowerCase(item.key))) continue;
      keys.Under(layer).Fail(LowerCase(item.key),
                             "is not modelled in 'per_layer_config'; expected " +
                                 Alternatives({std::begin(kMayDiffer), std::end(kMayDiffer)}));
    }
    layer.was_read = true;
    overrides[index] = &layer;
  }
  return overrides;
}

// The chips must form one grid, whichever of these cuts them.
void CheckKvHeads(const JsonKeys& keys, const char* key, int64_t kv_heads, const Plan& plan,
                  const Description& model) {
  const int64_t chips = plan.layer_axis().size;
  if (model.heads % kv_heads != 0) keys.Fail(key, "must divide 'num_attention_heads'");
  const auto nest = [](int64_t a, int64_t b) { return a % b == 0 || b % a == 0; };
  if (!nest(kv_heads, chips)) {
    keys.Fail(key, fmt::format("is {}, which neither divides among {} chips nor divides them",
                               kv_heads, chips));
  }
  std::vector<int64_t> cuts = {plan.expert};
  for (const LayerKind& other : model.kinds) cuts.push_back(std::min(other.kv_heads, chips));
  for (const int64_t parts : cuts) {
    if (nest(std::min(kv_heads, chips), parts)) continue;
    keys.Fail(key, fmt::format("is {}, and experts or other layers cut the same chips in {}; one "
                               "must divide the other",
                               kv_heads, parts));
  }
}

void ReadHeads(const JsonKeys& keys, Span span, const Plan& plan, const Description& model,
               LayerKind& kind) {
  kind.values_from_keys = span == Span::kFull && keys.Flag("attention_k_eq_v").value_or(false);
  const bool is_global = span == Span::kFull && !keys.Find("per_layer_config");
  const bool has_global_heads = is_global && keys.Find("num_global_key_value_heads") &&
                                (kind.values_from_keys || !keys.Find("global_heads_need_k_eq_v"));
  const char* heads_key = has_global_heads ? "num_global_key_value_heads" : "num_key_value_heads";
  kind.kv_heads = keys.Whole(heads_key, 1, kMaxHeads).value_or(model.heads);
  if (model.latent && kind.kv_heads != model.heads) {
    keys.Fail(heads_key, "must equal 'num_attention_heads' in latent attention");
  }
  CheckKvHeads(keys, heads_key, kind.kv_heads, plan, model);
  const char* size_key = is_global && keys.Find("global_head_dim") ? "global_head_dim" : "head_dim";
  if (model.latent) size_key = "qk_nope_head_dim";
  const std::optional<int64_t> size = keys.Whole(size_key, 2, kMaxHeadSize);
  if (!size && (model.width % model.heads != 0 || model.width / model.heads > kMaxHeadSize)) {
    keys.Fail(size_key, "is missing, and 'hidden_size' over 'num_attention_heads' will not do");
  }
  kind.head_size = size.value_or(model.width / model.heads);
  if (kind.head_size % 2 != 0 && !model.latent) keys.Fail(size_key, "must be even, for RoPE");
}

LayerKind ReadKind(const JsonKeys& keys, const LayerChoice& layer, const Workload& workload,
                   const Description& model) {
  const std::string type(kLayerTypes[static_cast<size_t>(layer.span)].first);
  LayerKind kind{type.substr(0, type.find('_')) + (layer.has_experts ? "_experts" : "")};
  if (!layer.has_experts) {
    const char* key =
        keys.Find("intermediate_size_mlp") ? "intermediate_size_mlp" : "intermediate_size";
    kind.mlp_width = SizeInParts(keys, key, kMaxWidth, workload.plan.layer_axis().size);
  }
  ReadHeads(keys, layer.span, workload.plan, model, kind);
  kind.chunked = layer.span == Span::kChunked;
  if (layer.span != Span::kFull) {
    const char* key = kind.chunked ? "attention_chunk_size" : "sliding_window";
    kind.window = keys.Required(key, keys.Whole(key, 1, kNoWindow - 1));
  }
  if (layer.has_rope) {
    kind.rope = ReadRope(keys, type, model.latent ? model.latent->rope_size : kind.head_size,
                         workload.tokens);
  }
  kind.score_scale =
      model.latent
          ? kind.rope.value().score_factor / std::sqrt(kind.head_size + model.latent->rope_size)
          : 1 / std::sqrt(keys.Positive("query_pre_attn_scalar").value_or(kind.head_size));
  kind.score_cap = keys.Positive("attn_logit_softcapping").value_or(0);
  return kind;
}

// Its other fields follow from these.
bool AreAlike(const LayerKind& a, const LayerKind& b) {
  const auto fields = [](const LayerKind& kind) {
    return std::tuple(kind.mlp_width, kind.kv_heads, kind.head_size, kind.window, kind.chunked,
                      kind.rope.has_value());
  };
  return fields(a) == fields(b);
}

void AddLayer(LayerKind kind, Description& model) {
  size_t index = 0;
  int namesakes = 0;
  for (; index < model.kinds.size() && !AreAlike(model.kinds[index], kind); ++index) {
    const std::string& name = model.kinds[index].name;
    namesakes += name.substr(0, name.find_first_of("0123456789")) == kind.name;
  }
  if (namesakes > 0) kind.name += std::to_string(namesakes + 1);
  if (index == model.kinds.size()) model.kinds.push_back(std::move(kind));
  ++model.kinds[index].layer_count;
  model.layers.push_back(index);
}

// The first stages have a layer more, if the layers do not divide.
void DealToStages(const JsonKeys& keys, int64_t stages, Description& model) {
  const int64_t count = model.layers.size();
  if (count < stages) {
    keys.Fail("num_hidden_layers",
              fmt::format("gives {} layers, which do not divide among {} stages", count, stages));
  }
  model.stages.resize(stages);
  // By kind, then by stage.
  std::vector members(model.kinds.size(), std::vector<std::vector<int64_t>>(stages));
  for (int64_t stage = 0, layer = 0; stage < stages; ++stage) {
    for (int64_t left = (count + stages - 1 - stage) / stages; left > 0; --left, ++layer) {
      model.stages[stage].push_back(model.layers[layer]);
      members[model.layers[layer]][stage].push_back(layer);
    }
  }
  for (int kind = 0; kind < static_cast<int>(members.size()); ++kind) {
    size_t places = 0;
    for (const std::vector<int64_t>& own : members[kind]) places = std::max(places, own.size());
    const auto first = std::find(model.layers.begin(), model.layers.end(), kind);
    std::vector<int64_t>& stack = model.kinds[kind].stack;
    for (std::vector<int64_t>& own : members[kind]) {
      own.resize(places, first - model.layers.begin());
      stack.insert(stack.end(), own.begin(), own.end());
    }
  }
}

}  // namespace

int64_t SizeInParts(const JsonKeys& keys, const char* key, int64_t highest, int64_t parts) {
  const int64_t whole = keys.Required(key, keys.Whole(key, 1, highest));
  if (whole % parts != 0) {
    keys.Fail(key, fmt::format("is {}, which does not divide among {} chips", whole, parts));
  }
  return whole;
}

void ReadLayers(const JsonKeys& keys, const Workload& workload, Description& model) {
  std::vector<LayerChoice> layers(SizeInParts(keys, "num_hidden_layers", kMaxLayers, 1));
  ChooseRopes(keys, layers);
  ChooseSpans(keys, layers);
  if (model.experts.count > 0) ChooseExperts(keys, layers);
  const std::vector<const JsonValue*> overrides = ReadOverrides(keys, layers.size());
  const size_t count = workload.layers.value_or(layers.size());
  if (count > layers.size()) {
    keys.Fail("num_hidden_layers", fmt::format("is less than the {} layers asked for", count));
  }
  for (size_t i = 0; i < layers.size(); ++i) {
    LayerKind kind =
        ReadKind(overrides[i] ? keys.Under(*overrides[i]) : keys, layers[i], workload, model);
    if (i < count) AddLayer(std::move(kind), model);
  }
  DealToStages(keys, workload.plan.pipeline, model);
}

}  // namespace tpuvp::compiler::transformer
