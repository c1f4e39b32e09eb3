#include "firmware/compiler/frontends/transformer/config/description.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <tuple>
#include <utility>

#include "firmware/compiler/frontends/transformer/config/config_file.h"
#include "firmware/compiler/frontends/transformer/config/rope.h"
#include "support/spelling.h"

namespace tpuvp::compiler::transformer {
namespace {

constexpr int64_t kMaxWidth = 1 << 20;
constexpr int64_t kMaxVocabulary = 1 << 24;
constexpr int64_t kMaxHeads = 4096;
constexpr int64_t kMaxHeadSize = 4096;

constexpr std::pair<std::string_view, std::string_view> kNotModelled[] = {
    {"enable_moe_block", "a mixture of experts"},
    {"num_kv_shared_layers", "a KV cache that layers share"},
    {"hidden_size_per_layer_input", "an embedding for each layer"},
    {"attention_bias", "a bias on the attention's output"},
    {"mlp_bias", "a bias in the MLP"},
    {"use_bidirectional_attention", "attention that is not causal"},
    {"is_encoder_decoder", "an encoder"},
    {"add_cross_attention", "cross-attention"},
    {"quantization_config", "quantisation"},
    {"quantization", "quantisation"}};

constexpr std::pair<std::string_view, Activation> kActivations[] = {
    {"silu", Activation::kSilu},
    {"swish", Activation::kSilu},
    {"gelu_pytorch_tanh", Activation::kGeluTanh},
    {"gelu_new", Activation::kGeluTanh},
    {"gelu", Activation::kGelu},
    {"relu", Activation::kRelu}};

void RefuseWhatIsNotModelled(const JsonKeys& keys) {
  for (const auto& [key, feature] : kNotModelled) {
    const JsonValue* value = keys.Find(key);
    // Gemma's attention may be bidirectional for "vision" alone.
    if (value && value->IsSet() && value->text != "vision") {
      keys.Fail(key, fmt::format("asks for {}, which is not modelled", feature));
    }
  }
  if (!keys.Flag("is_causal").value_or(true)) {
    keys.Fail("is_causal", "asks for attention that is not causal, which is not modelled");
  }
}

int64_t SizeInParts(const JsonKeys& keys, const char* key, int64_t highest, int parts) {
  const int64_t whole = keys.Required(key, keys.Whole(key, 1, highest));
  if (whole % parts != 0) {
    keys.Fail(key, fmt::format("is {}, which does not divide among {} chips", whole, parts));
  }
  return whole;
}

LayerKind ReadKind(const JsonKeys& keys, const Description& model, bool sliding, int chips) {
  LayerKind kind{sliding ? "sliding" : "full"};
  kind.mlp_width = SizeInParts(keys, "intermediate_size", kMaxWidth, chips);
  kind.values_from_keys = !sliding && keys.Flag("attention_k_eq_v").value_or(false);
  const bool is_global = !sliding && !keys.Find("per_layer_config");
  const bool has_global_heads = is_global && keys.Find("num_global_key_value_heads") &&
                                (kind.values_from_keys || !keys.Find("global_heads_need_k_eq_v"));
  const char* heads_key = has_global_heads ? "num_global_key_value_heads" : "num_key_value_heads";
  kind.kv_heads = keys.Whole(heads_key, 1, kMaxHeads).value_or(model.heads);
  if (model.heads % kind.kv_heads != 0) keys.Fail(heads_key, "must divide 'num_attention_heads'");
  if (kind.kv_heads % chips != 0 && chips % kind.kv_heads != 0) {
    keys.Fail(heads_key, fmt::format("is {}, which neither divides among {} chips nor divides them",
                                     kind.kv_heads, chips));
  }
  for (const LayerKind& other : model.kinds) {
    const int64_t first = std::min<int64_t>(other.kv_heads, chips);
    const int64_t second = std::min<int64_t>(kind.kv_heads, chips);
    if (first % second == 0 || second % first == 0) continue;
    keys.Fail(heads_key,
              "and another layer's are both below the chips, so one must divide the other");
  }
  const char* size_key = is_global && keys.Find("global_head_dim") ? "global_head_dim" : "head_dim";
  const std::optional<int64_t> size = keys.Whole(size_key, 2, kMaxHeadSize);
  if (!size && (model.width % model.heads != 0 || model.width / model.heads > kMaxHeadSize)) {
    keys.Fail(size_key, "is missing, and 'hidden_size' over 'num_attention_heads' will not do");
  }
  kind.head_size = size.value_or(model.width / model.heads);
  if (kind.head_size % 2 != 0) keys.Fail(size_key, "must be even, for RoPE");
  if (sliding) {
    kind.window = keys.Required("sliding_window", keys.Whole("sliding_window", 1, kNoWindow - 1));
  }
  kind.score_scale = 1 / std::sqrt(keys.Positive("query_pre_attn_scalar").value_or(kind.head_size));
  kind.score_cap = keys.Positive("attn_logit_softcapping").value_or(0);
  kind.frequencies = ReadFrequencies(keys, kind.name + "_attention", kind.head_size);
  return kind;
}

bool AreAlike(const LayerKind& a, const LayerKind& b) {
  const auto fields = [](const LayerKind& kind) {
    return std::tie(kind.mlp_width, kind.kv_heads, kind.head_size, kind.window,
                    kind.values_from_keys, kind.score_scale, kind.score_cap, kind.frequencies);
  };
  return fields(a) == fields(b);
}

// For each layer, whether it has a window.
std::vector<bool> ReadLayerTypes(const JsonKeys& keys) {
  constexpr std::pair<std::string_view, bool> kTypes[] = {{"full_attention", false},
                                                          {"sliding_attention", true}};
  std::vector<bool> sliding(
      keys.Required("num_hidden_layers", keys.Whole("num_hidden_layers", 1, kMaxLayers)));
  const int64_t count = sliding.size();
  if (const JsonValue* types = keys.Find("layer_types")) {
    if (types->kind != JsonValue::Kind::kList || types->items.size() != sliding.size()) {
      keys.Fail("layer_types", fmt::format("must list the type of each of the {} layers", count));
    }
    for (int64_t i = 0; i < count; ++i) {
      sliding[i] = keys.Choose("layer_types", LowerCase(types->items[i].text), kTypes);
    }
  } else if (keys.Find("sliding_window") && keys.Flag("use_sliding_window").value_or(true)) {
    const int64_t period = keys.Whole("sliding_window_pattern", 1, kMaxLayers).value_or(count + 1);
    for (int64_t i = keys.Whole("max_window_layers", 0, kMaxLayers).value_or(0); i < count; ++i) {
      sliding[i] = (i + 1) % period != 0;
    }
  }
  if (keys.Find("last_layer_is_full")) sliding.back() = false;
  return sliding;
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

void AddLayer(LayerKind kind, Description& model) {
  size_t index = 0;
  int namesakes = 0;
  for (; index < model.kinds.size() && !AreAlike(model.kinds[index], kind); ++index) {
    namesakes += model.kinds[index].name.rfind(kind.name, 0) == 0;
  }
  if (namesakes > 0) kind.name += std::to_string(namesakes + 1);
  if (index == model.kinds.size()) model.kinds.push_back(std::move(kind));
  ++model.kinds[index].layer_count;
  model.layers.push_back(index);
}

void ReadLayers(const JsonKeys& keys, int chips, std::optional<int64_t> first_layers,
                Description& model) {
  const std::vector<bool> sliding = ReadLayerTypes(keys);
  const std::vector<const JsonValue*> overrides = ReadOverrides(keys, sliding.size());
  const size_t count = first_layers.value_or(sliding.size());
  if (count > sliding.size()) {
    keys.Fail("num_hidden_layers", fmt::format("is less than the {} layers asked for", count));
  }
  for (size_t i = 0; i < sliding.size(); ++i) {
    LayerKind kind =
        ReadKind(overrides[i] ? keys.Under(*overrides[i]) : keys, model, sliding[i], chips);
    if (i < count) AddLayer(std::move(kind), model);
  }
}

}  // namespace

Description ReadDescription(const std::string& path, int chips,
                            std::optional<int64_t> first_layers) {
  const ConfigFile file(path);
  const JsonKeys keys = file.keys();
  RefuseWhatIsNotModelled(keys);
  const auto flag = [&](const char* key) { return keys.Flag(key).value_or(false); };
  Description model{path, file.notices()};
  model.width = SizeInParts(keys, "hidden_size", kMaxWidth, 1);
  model.heads = SizeInParts(keys, "num_attention_heads", kMaxHeads, chips);
  model.vocabulary = SizeInParts(keys, "vocab_size", kMaxVocabulary, chips);
  ReadLayers(keys, chips, first_layers, model);
  const char* key = keys.Find("hidden_activation") ? "hidden_activation" : "hidden_act";
  model.activation = keys.Choose(key, keys.Text(key).value_or("silu"), kActivations);
  model.norm_epsilon = keys.Positive("rms_norm_eps").value_or(1e-6);
  model.logit_cap = keys.Positive("final_logit_softcapping").value_or(0);
  model.gated_mlp = keys.Flag("gated_mlp").value_or(true);
  model.tied_embeddings = flag("tie_word_embeddings");
  model.scale_embeddings = flag("scale_embeddings");
  model.qkv_bias = flag("qkv_bias");
  model.qk_norm = flag("qk_norm");
  model.v_norm = flag("v_norm");
  model.post_norms = flag("post_norms");
  model.layer_scale = flag("layer_scale");
  file.RefuseUnread();
  return model;
}

}  // namespace tpuvp::compiler::transformer
