#include "firmware/compiler/frontends/transformer/config/rope.h"

#include <algorithm>
#include <cmath>

namespace tpuvp::compiler::transformer {
namespace {

enum class Scaling : uint8_t { kNone, kLinear, kLlama3, kProportional };
constexpr std::pair<std::string_view, Scaling> kScalings[] = {
    {"default", Scaling::kNone},
    {"linear", Scaling::kLinear},
    {"llama3", Scaling::kLlama3},
    {"proportional", Scaling::kProportional}};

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

// The object that describes this type of layer's RoPE, if there is one.
std::optional<JsonKeys> ParametersOf(const JsonKeys& keys, const std::string& layer_type) {
  const auto own = [&](const char* key) {
    const std::optional<JsonKeys> all = keys.Object(key);
    return all ? all->Object(layer_type) : std::nullopt;
  };
  if (std::optional<JsonKeys> rope = own("rope_scaling")) return rope;
  std::optional<JsonKeys> rope = own("rope_parameters");
  // Layers with a base of their own are not scaled with the others.
  if (layer_type == "sliding_attention" && keys.Find("rope_local_base_freq")) return rope;
  if (const JsonValue* scaling = keys.Find("rope_scaling"); scaling && scaling->IsSet()) {
    return rope ? rope->Under(*scaling) : keys.Object("rope_scaling");
  }
  return rope ? rope : keys.Object("rope_parameters");
}

}  // namespace

std::vector<double> ReadFrequencies(const JsonKeys& keys, const std::string& layer_type,
                                    int64_t head_size) {
  if (keys.Positive("partial_rotary_factor").value_or(1) != 1) {
    keys.Fail("partial_rotary_factor", "is modelled only inside a 'proportional' RoPE");
  }
  const std::optional<JsonKeys> rope = ParametersOf(keys, layer_type);
  std::optional<double> theta;
  if (layer_type == "sliding_attention") theta = keys.Positive("rope_local_base_freq");
  if (!theta) theta = keys.Positive("rope_theta");

  Scaling scaling = Scaling::kNone;
  double factor = 1;
  double rotated_share = 1;
  if (rope) {
    rope->RefuseNearMisses({"rope_theta", "rope_type", "type", "factor", "partial_rotary_factor",
                            "full_attention", "sliding_attention"});
    if (const auto given = rope->Positive("rope_theta")) theta = given;
    const char* type_key = rope->Find("rope_type") ? "rope_type" : "type";
    scaling = rope->Choose(type_key, rope->Text(type_key).value_or("default"), kScalings);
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
  std::vector<double> frequencies(head_size / 2);
  for (size_t i = 0; i < static_cast<size_t>(rotated_share * frequencies.size()); ++i) {
    const double plain = std::pow(theta.value_or(1e4), -2.0 * i / head_size);
    frequencies[i] =
        scaling == Scaling::kLlama3 ? plain * Llama3Slowdown(*rope, plain, factor) : plain / factor;
  }
  return frequencies;
}

}  // namespace tpuvp::compiler::transformer
