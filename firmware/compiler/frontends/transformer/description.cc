#include "firmware/compiler/frontends/transformer/description.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "firmware/compiler/frontends/transformer/json_input.h"
#include "support/input_file.h"
#include "support/spelling.h"

namespace tpuvp::compiler::transformer {
namespace {

constexpr uint64_t kMaxFileBytes = 1 << 20;
constexpr int64_t kFormat = 1;
constexpr int64_t kMaxWidth = 1 << 20;
constexpr int64_t kMaxVocabulary = 1 << 24;
constexpr int64_t kMaxHeads = 4096;
constexpr int64_t kMaxHeadSize = 4096;

// What each model_type implies for keys that its config.json leaves out.
constexpr std::pair<std::string_view, std::string_view> kFamilies[] = {
    {"llama", R"({"use_sliding_window": false})"},
    {"mistral", R"({"sliding_window": 4096, "num_key_value_heads": 8})"},
    {"qwen2", R"({"use_sliding_window": false, "max_window_layers": 28, "qkv_bias": true})"},
    {"qwen3", R"({"use_sliding_window": false, "max_window_layers": 28, "qk_norm": true,
        "head_dim": 128})"},
    {"gemma", R"({"hidden_activation": "gelu_pytorch_tanh", "tie_word_embeddings": true,
        "scale_embeddings": true, "head_dim": 256})"},
    {"gemma2", R"({"hidden_activation": "gelu_pytorch_tanh", "tie_word_embeddings": true,
        "scale_embeddings": true, "head_dim": 256, "post_norms": true,
        "query_pre_attn_scalar": 256, "sliding_window": 4096, "sliding_window_pattern": 2,
        "attn_logit_softcapping": 50, "final_logit_softcapping": 30})"},
    {"gemma3", R"({"hidden_activation": "gelu_pytorch_tanh", "tie_word_embeddings": true,
        "scale_embeddings": true, "head_dim": 256, "post_norms": true, "qk_norm": true,
        "query_pre_attn_scalar": 256, "sliding_window": 4096, "sliding_window_pattern": 6,
        "vocab_size": 262208, "num_attention_heads": 8, "num_key_value_heads": 4,
        "rope_theta": 1e6, "rope_local_base_freq": 1e4})"},
    {"gemma4", R"({"hidden_activation": "gelu_pytorch_tanh", "tie_word_embeddings": true,
        "scale_embeddings": true, "head_dim": 256, "post_norms": true, "qk_norm": true,
        "v_norm": true, "layer_scale": true, "query_pre_attn_scalar": 1,
        "sliding_window_pattern": 6, "global_head_dim": 512})"}};

constexpr std::pair<std::string_view, std::string_view> kNotModelled[] = {
    {"num_experts", "a mixture of experts"},
    {"num_local_experts", "a mixture of experts"},
    {"n_routed_experts", "a mixture of experts"},
    {"enable_moe_block", "a mixture of experts"},
    {"kv_lora_rank", "latent attention"},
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

template <typename Value, size_t kCount>
Value Choose(const JsonKeys& keys, std::string_view key, const std::string& given,
             const std::pair<std::string_view, Value> (&choices)[kCount]) {
  std::vector<std::string_view> names;
  for (const auto& [name, value] : choices) {
    if (name == given) return value;
    names.push_back(name);
  }
  keys.Fail(key,
            fmt::format("is '{}', which is not modelled; expected {}", given, Alternatives(names)));
}

void RefuseWhatIsNotModelled(const JsonKeys& keys) {
  for (const auto& [key, feature] : kNotModelled) {
    const JsonValue* value = keys.Find(key);
    // Gemma's attention may be bidirectional for "vision" alone.
    if (value && (value->number != 0 || !value->items.empty() ||
                  (!value->text.empty() && value->text != "vision"))) {
      keys.Fail(key, fmt::format("asks for {}, which is not modelled", feature));
    }
  }
}

// Llama 3.1 slows the waves that are long against its first training context, and blends between.
double Llama3Slowdown(const JsonKeys& rope, double frequency, double factor) {
  const auto number = [&](const char* key) { return rope.Required(key, rope.Positive(key)); };
  const double low = number("low_freq_factor");
  const double high = number("high_freq_factor");
  if (high <= low) rope.Fail("high_freq_factor", "must be above 'low_freq_factor'");
  const double turns = number("original_max_position_embeddings") * frequency / (2 * M_PI);
  const double kept = std::clamp((turns - low) / (high - low), 0.0, 1.0);
  return kept + (1 - kept) / factor;
}

std::vector<double> ReadFrequencies(const JsonKeys& keys, const LayerKind& kind) {
  enum class Scaling : uint8_t { kNone, kLinear, kLlama3, kProportional };
  constexpr std::pair<std::string_view, Scaling> kScalings[] = {
      {"default", Scaling::kNone},
      {"linear", Scaling::kLinear},
      {"llama3", Scaling::kLlama3},
      {"proportional", Scaling::kProportional}};
  if (keys.Positive("partial_rotary_factor").value_or(1) != 1) {
    keys.Fail("partial_rotary_factor", "is modelled only inside a 'proportional' RoPE");
  }
  std::optional<JsonKeys> rope = keys.Object("rope_parameters");
  if (!rope) rope = keys.Object("rope_scaling");
  std::optional<JsonKeys> own = rope ? rope->Object(kind.name + "_attention") : std::nullopt;
  std::optional<double> theta;
  if (kind.window != kNoWindow) theta = keys.Positive("rope_local_base_freq");
  if (own || theta) rope = std::move(own);
  if (!theta) theta = keys.Positive("rope_theta");

  Scaling scaling = Scaling::kNone;
  double factor = 1;
  double rotated_share = 1;
  if (rope) {
    if (const auto given = rope->Positive("rope_theta")) theta = given;
    const char* type_key = rope->Find("rope_type") ? "rope_type" : "type";
    scaling = Choose(*rope, type_key, rope->Text(type_key).value_or("default"), kScalings);
    if (!rope->Find(type_key) && rope->Find("factor")) rope->Fail("factor", "needs a 'rope_type'");
    if (scaling == Scaling::kProportional) {
      factor = rope->Positive("factor").value_or(1);
    } else if (scaling != Scaling::kNone) {
      factor = rope->Required("factor", rope->Positive("factor"));
    }
    rotated_share = rope->Positive("partial_rotary_factor").value_or(1);
    if (rotated_share > 1 || (rotated_share < 1 && scaling != Scaling::kProportional)) {
      rope->Fail("partial_rotary_factor", "must be 1, or less in a 'proportional' RoPE");
    }
  }
  std::vector<double> frequencies(kind.head_size / 2);
  for (size_t i = 0; i < static_cast<size_t>(rotated_share * frequencies.size()); ++i) {
    const double plain = std::pow(theta.value_or(1e4), -2.0 * i / kind.head_size);
    frequencies[i] =
        scaling == Scaling::kLlama3 ? plain * Llama3Slowdown(*rope, plain, factor) : plain / factor;
  }
  return frequencies;
}

LayerKind ReadKind(const JsonKeys& keys, const Description& model, bool sliding, int chips) {
  const auto key_for = [&](const char* global, const char* shared) {
    return !sliding && keys.Find(global) ? global : shared;
  };
  LayerKind kind{sliding ? "sliding" : "full"};
  const char* heads_key = key_for("num_global_key_value_heads", "num_key_value_heads");
  kind.kv_heads = keys.Whole(heads_key, 1, kMaxHeads).value_or(model.heads);
  if (model.heads % kind.kv_heads != 0) keys.Fail(heads_key, "must divide 'num_attention_heads'");
  if (kind.kv_heads % chips != 0 && chips % kind.kv_heads != 0) {
    keys.Fail(heads_key, fmt::format("is {}, which neither divides among {} chips nor divides them",
                                     kind.kv_heads, chips));
  }
  const char* size_key = key_for("global_head_dim", "head_dim");
  const std::optional<int64_t> size = keys.Whole(size_key, 2, kMaxHeadSize);
  if (!size && (model.width % model.heads != 0 || model.width / model.heads > kMaxHeadSize)) {
    keys.Fail(size_key, "is missing, and 'hidden_size' over 'num_attention_heads' will not do");
  }
  kind.head_size = size.value_or(model.width / model.heads);
  if (kind.head_size % 2 != 0) keys.Fail(size_key, "must be even, for RoPE");
  if (sliding) {
    kind.window = keys.Required("sliding_window", keys.Whole("sliding_window", 1, kNoWindow - 1));
  }
  kind.values_from_keys = !sliding && keys.Flag("attention_k_eq_v").value_or(false);
  kind.score_scale = 1 / std::sqrt(keys.Positive("query_pre_attn_scalar").value_or(kind.head_size));
  kind.score_cap = keys.Positive("attn_logit_softcapping").value_or(0);
  kind.frequencies = ReadFrequencies(keys, kind);
  return kind;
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
      sliding[i] = Choose(keys, "layer_types", LowerCase(types->items[i].text), kTypes);
    }
  } else if (keys.Find("sliding_window") && keys.Flag("use_sliding_window").value_or(true)) {
    const int64_t period = keys.Whole("sliding_window_pattern", 1, kMaxLayers).value_or(count + 1);
    for (int64_t i = keys.Whole("max_window_layers", 0, kMaxLayers).value_or(0); i < count; ++i) {
      sliding[i] = (i + 1) % period != 0;
    }
  }
  return sliding;
}

void ReadLayers(const JsonKeys& keys, int chips, std::optional<int64_t> first_layers,
                Description& model) {
  const std::vector<bool> sliding = ReadLayerTypes(keys);
  const size_t count = first_layers.value_or(sliding.size());
  if (count > sliding.size()) {
    keys.Fail("num_hidden_layers", fmt::format("is less than the {} layers asked for", count));
  }
  for (const bool has_window : {sliding[0], !sliding[0]}) {
    if (std::count(sliding.begin(), sliding.end(), has_window) == 0) continue;
    LayerKind kind = ReadKind(keys, model, has_window, chips);
    kind.layer_count = std::count(sliding.begin(), sliding.begin() + count, has_window);
    if (kind.layer_count > 0) model.kinds.push_back(std::move(kind));
  }
  for (size_t i = 0; i < count; ++i) model.layers.push_back(sliding[i] != sliding[0]);

  const int64_t first = std::min<int64_t>(model.kinds.front().kv_heads, chips);
  const int64_t second = std::min<int64_t>(model.kinds.back().kv_heads, chips);
  if (first % second != 0 && second % first != 0) {
    keys.Fail("num_global_key_value_heads",
              "and 'num_key_value_heads' are both below the chips, so one must divide the other");
  }
}

Description ReadKeys(const JsonKeys& keys, const std::string& path, int chips,
                     std::optional<int64_t> first_layers) {
  const auto size = [&](const char* key, int64_t highest, int parts) {
    const int64_t whole = keys.Required(key, keys.Whole(key, 1, highest));
    if (whole % parts != 0) {
      keys.Fail(key, fmt::format("is {}, which does not divide among {} chips", whole, parts));
    }
    return whole;
  };
  const auto flag = [&](const char* key) { return keys.Flag(key).value_or(false); };
  Description model{path};
  model.width = size("hidden_size", kMaxWidth, 1);
  model.heads = size("num_attention_heads", kMaxHeads, chips);
  model.mlp_width = size("intermediate_size", kMaxWidth, chips);
  model.vocabulary = size("vocab_size", kMaxVocabulary, chips);
  ReadLayers(keys, chips, first_layers, model);
  const char* key = keys.Find("hidden_activation") ? "hidden_activation" : "hidden_act";
  model.activation = Choose(keys, key, keys.Text(key).value_or("silu"), kActivations);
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
  return model;
}

}  // namespace

Description ReadDescription(const std::string& path, int chips,
                            std::optional<int64_t> first_layers) {
  const JsonValue document = ParseJsonObject(ReadInputText(path, kMaxFileBytes), path);
  std::vector<const JsonValue*> objects = {&document};
  if (const JsonKeys top(path, objects); top.Object("text_config")) {
    objects.insert(objects.begin(), top.Find("text_config"));
  }
  const JsonKeys keys(path, objects);
  RefuseWhatIsNotModelled(keys);
  if (std::optional<std::string> type = keys.Text("model_type")) {
    type->resize(std::min(type->size(), type->rfind("_text")));
    const JsonValue implied = ParseJsonObject(Choose(keys, "model_type", *type, kFamilies), path);
    objects.push_back(&implied);
    return ReadKeys(JsonKeys(path, objects), path, chips, first_layers);
  }
  if (const auto format = keys.Whole("format", 1, INT32_MAX); format > kFormat) {
    keys.Fail("format", fmt::format("is {}, but this tpuvp reads format {}; it needs a later tpuvp",
                                    *format, kFormat));
  }
  keys.Text("description");
  Description model = ReadKeys(keys, path, chips, first_layers);
  keys.RefuseUnread(document);
  return model;
}

}  // namespace tpuvp::compiler::transformer
