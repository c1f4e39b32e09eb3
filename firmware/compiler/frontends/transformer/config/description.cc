#include "firmware/compiler/frontends/transformer/config/description.h"

#include <fmt/core.h>

#include <utility>

#include "firmware/compiler/frontends/transformer/config/config_file.h"
#include "firmware/compiler/frontends/transformer/config/layer_kinds.h"
#include "support/input_error.h"

namespace tpuvp::compiler::transformer {
namespace {

constexpr int64_t kMaxVocabulary = 1 << 24;
constexpr int64_t kMaxExperts = 4096;
// Each choice is code of its own.
constexpr int64_t kMaxChoices = 64;

constexpr std::pair<std::string_view, std::string_view> kNotModelled[] = {
    {"enable_moe_block", "a mixture of experts"},
    {"num_kv_shared_layers", "a KV cache that layers share"},
    {"hidden_size_per_layer_input", "an embedding for each layer"},
    {"use_bidirectional_attention", "attention that is not causal"},
    {"is_encoder_decoder", "an encoder"},
    {"add_cross_attention", "cross-attention"}};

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

// For a flag that some files give as a number.
bool IsOn(const JsonKeys& keys, const char* key) {
  const JsonValue* value = keys.Find(key);
  return value && value->IsSet();
}

// A config class takes several names for the number of experts, of which one has the default.
const char* ExpertCountKey(const JsonKeys& keys) {
  const char* found = nullptr;
  for (const char* key : {"num_local_experts", "num_experts", "n_routed_experts"}) {
    const JsonValue* value = keys.Find(key);
    if (value && (!found || value->line != JsonValue::kImplied)) found = key;
  }
  return found;
}

void ReadExpertGroups(const JsonKeys& keys, Experts& experts) {
  experts.groups = keys.Whole("n_group", 1, kMaxExperts).value_or(1);
  if (experts.count % experts.groups != 0 ||
      (experts.groups > 1 && experts.groups == experts.count)) {
    keys.Fail("n_group", "must divide the experts into groups of two or more");
  }
  experts.kept_groups =
      keys.Whole("topk_group", 1, std::min(experts.groups, kMaxChoices)).value_or(experts.groups);
  const int64_t most = std::min(experts.count / experts.groups * experts.kept_groups, kMaxChoices);
  experts.per_token = SizeInParts(keys, "num_experts_per_tok", most, 1);
}

Experts ReadExperts(const JsonKeys& keys, const Plan& plan) {
  Experts experts;
  const char* count_key = ExpertCountKey(keys);
  if (!count_key || !IsOn(keys, count_key)) return experts;
  experts.count = SizeInParts(keys, count_key, kMaxExperts, plan.expert);
  ReadExpertGroups(keys, experts);
  const char* width_key =
      keys.Find("moe_intermediate_size") ? "moe_intermediate_size" : "intermediate_size";
  experts.width = SizeInParts(keys, width_key, kMaxWidth, plan.tensor);
  constexpr char kGatedKey[] = "shared_expert_intermediate_size";
  experts.gated_shared = IsOn(keys, kGatedKey);
  experts.shared_width =
      experts.gated_shared
          ? SizeInParts(keys, kGatedKey, kMaxWidth, 1)
          : experts.width * keys.Whole("n_shared_experts", 0, kMaxChoices).value_or(0);
  if (experts.shared_width % plan.layer_axis().size != 0) {
    keys.Fail(experts.gated_shared ? kGatedKey : width_key,
              fmt::format("gives a shared expert of width {}, which does not divide among {} chips",
                          experts.shared_width, plan.layer_axis().size));
  }
  experts.sigmoid = IsOn(keys, "sigmoid_router");
  experts.normalised = keys.Flag("norm_topk_prob").value_or(false);
  experts.scale = keys.Positive("routed_scaling_factor").value_or(1);
  experts.biased_choice = IsOn(keys, "biased_choice");
  experts.biases = IsOn(keys, "expert_biases");
  experts.scores_inputs = IsOn(keys, "router_scores_inputs");
  return experts;
}

std::optional<LatentAttention> ReadLatentAttention(const JsonKeys& keys) {
  if (!IsOn(keys, "latent_attention")) return std::nullopt;
  const LatentAttention latent{keys.Whole("q_lora_rank", 1, kMaxWidth).value_or(0),
                               SizeInParts(keys, "kv_lora_rank", kMaxWidth, 1),
                               SizeInParts(keys, "qk_rope_head_dim", kMaxHeadSize, 1),
                               SizeInParts(keys, "v_head_dim", kMaxHeadSize, 1)};
  if (latent.rope_size % 2 != 0) keys.Fail("qk_rope_head_dim", "must be even, for RoPE");
  return latent;
}

void ReadSwitches(const JsonKeys& keys, Description& model) {
  const auto flag = [&](const char* key) { return keys.Flag(key).value_or(false); };
  model.gated_mlp = keys.Flag("gated_mlp").value_or(true);
  model.tied_embeddings = flag("tie_word_embeddings");
  model.scale_embeddings = flag("scale_embeddings");
  model.output_bias = flag("attention_bias");
  model.qkv_bias = flag("qkv_bias") || model.output_bias;
  model.mlp_bias = flag("mlp_bias");
  model.qk_norm = flag("qk_norm");
  model.plain_qk_norm = flag("use_qk_norm");
  model.v_norm = flag("v_norm");
  model.post_norms = flag("post_norms");
  model.layer_scale = flag("layer_scale");
  model.sinks = flag("attention_sinks");
  model.checkpoint.gain_offset = flag("gains_from_zero") ? 1 : 0;
  model.checkpoint.interleaved = flag("interleaved_gate_and_up");
}

// These keys change only a training step.
void CheckTrainingKeys(const JsonKeys& keys, Description& model) {
  if (IsOn(keys, "output_router_logits") && IsOn(keys, "router_aux_loss_coef")) {
    keys.Fail("output_router_logits", "asks for a load-balancing loss, which is not modelled");
  }
  for (const char* key : {"attention_dropout", "resid_pdrop", "router_jitter_noise"}) {
    if (IsOn(keys, key))
      model.notices.push_back(fmt::format("'{}' is left out: a step has no noise", key));
  }
}

}  // namespace

Description ReadDescription(const std::string& path, const Workload& workload) {
  const ConfigFile file(path);
  const JsonKeys keys = file.keys();
  RefuseWhatIsNotModelled(keys);
  const Plan& plan = workload.plan;
  Description model{path, file.notices()};
  model.width = SizeInParts(keys, "hidden_size", kMaxWidth, 1);
  model.heads = SizeInParts(keys, "num_attention_heads", kMaxHeads, plan.layer_axis().size);
  model.vocabulary = SizeInParts(keys, "vocab_size", kMaxVocabulary, plan.vocabulary_axis().size);
  model.experts = ReadExperts(keys, plan);
  if (plan.expert > 1 && model.experts.count == 0) {
    throw InputError(
        path, fmt::format("the define 'expert' is {}, but this model has no experts", plan.expert));
  }
  model.latent = ReadLatentAttention(keys);
  ReadLayers(keys, workload, model);
  if (IsOn(keys, "attn_temperature_tuning")) {
    model.temperature = {IsOn(keys, "attn_scale") ? *keys.Positive("attn_scale") : 0,
                         keys.Required("floor_scale", keys.Positive("floor_scale"))};
  }
  const char* key = keys.Find("hidden_activation") ? "hidden_activation" : "hidden_act";
  model.activation = IsOn(keys, "clamped_silu")
                         ? Activation::kClampedSilu
                         : keys.Choose(key, keys.Text(key).value_or("silu"), kActivations);
  model.norm_epsilon = keys.Positive("rms_norm_eps").value_or(1e-6);
  model.logit_cap = keys.Positive("final_logit_softcapping").value_or(0);
  model.quantisation =
      workload.weight_format ? QuantisationOf(*workload.weight_format) : ReadQuantisation(keys);
  model.checkpoint.modules = file.CheckpointModules();
  ReadSwitches(keys, model);
  if (workload.trains()) CheckTrainingKeys(keys, model);
  file.RefuseUnread();
  return model;
}

}  // namespace tpuvp::compiler::transformer
