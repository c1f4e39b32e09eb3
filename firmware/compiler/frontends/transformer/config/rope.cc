#include "firmware/compiler/frontends/transformer/config/rope.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace tpuvp::compiler::transformer {
namespace {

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

// Each kind of scaling changes the plain frequencies, as in transformers' modeling_rope_utils.py.
struct RopeScaler {
  const JsonKeys& keys;
  const JsonKeys& parameters;
  double theta;
  int64_t tokens;
  Rope& rope;

  double Number(const char* key) const {
    return parameters.Required(key, parameters.Positive(key));
  }
  double Context() const {
    return keys.Required("max_position_embeddings", keys.Positive("max_position_embeddings"));
  }
  double FirstContext() const {
    constexpr char kKey[] = "original_max_position_embeddings";
    std::optional<double> context = keys.Positive(kKey);
    if (!context) context = parameters.Positive(kKey);
    return context ? *context : Context();
  }
  double Stretch() const {
    return parameters.Find("factor") ? Number("factor") : Context() / FirstContext();
  }
  // The number, unless it is absent or zero.
  std::optional<double> IfSet(const char* key) const {
    const JsonValue* value = parameters.Find(key);
    return value && value->IsSet() ? parameters.Positive(key) : std::nullopt;
  }

  void None() const {}

  void Linear() const {
    for (double& frequency : rope.frequencies) frequency /= Number("factor");
  }

  void Proportional() const {
    if (parameters.Find("factor")) Linear();
  }

  void Dynamic() const {
    const double factor = Number("factor");
    const double growth = factor * std::max(tokens / Context(), 1.0) - (factor - 1);
    const size_t pairs = rope.frequencies.size();
    for (size_t i = 1; i < pairs; ++i) rope.frequencies[i] /= std::pow(growth, i / (pairs - 1.0));
  }

  // It slows the waves that are long against the first training context, and blends between.
  void Llama3() const {
    const double low = Number("low_freq_factor");
    const double high = Number("high_freq_factor");
    if (high < low) parameters.Fail("high_freq_factor", "must not be below 'low_freq_factor'");
    for (double& frequency : rope.frequencies) {
      const double turns = FirstContext() * frequency / (2 * M_PI);
      const double kept = turns >= high ? 1 : turns <= low ? 0 : (turns - low) / (high - low);
      frequency *= kept + (1 - kept) / Number("factor");
    }
  }

  // The same idea, with a blend that is linear in the pair's number (Peng et al., 2023).
  void Yarn() const {
    const double factor = Stretch();
    const double pairs = rope.frequencies.size();
    const auto pair_that_turns = [&](double turns) {
      return pairs * std::log(FirstContext() / (turns * 2 * M_PI)) / std::log(theta);
    };
    double low = pair_that_turns(IfSet("beta_fast").value_or(32));
    double high = pair_that_turns(IfSet("beta_slow").value_or(1));
    if (parameters.Flag("truncate").value_or(true)) {
      low = std::floor(low);
      high = std::ceil(high);
    }
    low = std::max(low, 0.0);
    high = std::min(high, 2 * pairs - 1);
    for (size_t i = 0; i < rope.frequencies.size(); ++i) {
      const double slowed = std::clamp((i - low) / (high == low ? 0.001 : high - low), 0.0, 1.0);
      rope.frequencies[i] *= 1 - slowed + slowed / factor;
    }
    const auto gain = [&](double weight) {
      return 1 + 0.1 * weight * std::log(std::max(factor, 1.0));
    };
    const std::optional<double> own = IfSet("mscale");
    const std::optional<double> all = IfSet("mscale_all_dim");
    rope.amplitude = parameters.Positive("attention_factor")
                         .value_or(own && all ? gain(*own) / gain(*all) : gain(1));
    rope.score_factor = std::pow(gain(all.value_or(0)), 2);
  }

  void LongRope() const {
    const char* other_key = tokens > FirstContext() ? "short_factor" : "long_factor";
    const char* key = tokens > FirstContext() ? "long_factor" : "short_factor";
    parameters.Find(other_key);
    const std::vector<double> factors = parameters.Numbers(key);
    if (factors.size() != rope.frequencies.size() ||
        std::any_of(factors.begin(), factors.end(), [](double factor) { return factor <= 0; })) {
      parameters.Fail(key, fmt::format("must list {} positive numbers", rope.frequencies.size()));
    }
    for (size_t i = 0; i < factors.size(); ++i) rope.frequencies[i] /= factors[i];
    const double growth = std::log(std::max(Stretch(), 1.0)) / std::log(FirstContext());
    rope.amplitude = parameters.Positive("attention_factor").value_or(std::sqrt(1 + growth));
  }
};

using RopeScaling = void (RopeScaler::*)() const;

RopeScaling ScalingOf(const JsonKeys& keys, const JsonKeys& parameters) {
  constexpr std::pair<std::string_view, RopeScaling> kScalings[] = {
      {"default", &RopeScaler::None},    {"linear", &RopeScaler::Linear},
      {"dynamic", &RopeScaler::Dynamic}, {"llama3", &RopeScaler::Llama3},
      {"yarn", &RopeScaler::Yarn},       {"longrope", &RopeScaler::LongRope},
      {"su", &RopeScaler::LongRope},     {"proportional", &RopeScaler::Proportional}};
  parameters.RefuseNearMisses({"rope_theta", "rope_type", "type", "factor", "partial_rotary_factor",
                               "full_attention", "sliding_attention", "attention_factor",
                               "beta_fast", "beta_slow", "mscale", "mscale_all_dim", "truncate",
                               "original_max_position_embeddings"});
  const char* key = parameters.Find("rope_type") ? "rope_type" : "type";
  if (!parameters.Find(key) && parameters.Find("factor"))
    parameters.Fail("factor", "needs a 'rope_type'");
  const RopeScaling scaling =
      parameters.Choose(key, parameters.Text(key).value_or("default"), kScalings);
  return scaling == &RopeScaler::Yarn && keys.Find("yarn_is_longrope") ? &RopeScaler::LongRope
                                                                       : scaling;
}

// The first 2 * pairs elements of a checkpoint's head turn, as neighbours or as two halves.
std::vector<int64_t> CheckpointOrder(const JsonKeys& keys, int64_t head_size, int64_t pairs) {
  const bool interleaved = keys.Flag("rope_interleave").value_or(false);
  std::vector<int64_t> order;
  int64_t still = 2 * pairs;
  for (const int64_t half : {0, 1}) {
    for (int64_t i = 0; i < head_size / 2; ++i) {
      order.push_back(i >= pairs ? still++ : interleaved ? 2 * i + half : half * pairs + i);
    }
  }
  return order;
}

}  // namespace

Rope ReadRope(const JsonKeys& keys, const std::string& layer_type, int64_t head_size,
              int64_t tokens) {
  const JsonValue nothing;
  const JsonKeys parameters = ParametersOf(keys, layer_type).value_or(JsonKeys("", {&nothing}));
  const RopeScaling scaling = ScalingOf(keys, parameters);
  std::optional<double> theta;
  if (layer_type == "sliding_attention") theta = keys.Positive("rope_local_base_freq");
  if (!theta) theta = keys.Positive("rope_theta");
  theta = parameters.Positive("rope_theta").value_or(theta.value_or(1e4));

  constexpr char kShare[] = "partial_rotary_factor";
  const JsonKeys& share_keys = parameters.Find(kShare) ? parameters : keys;
  const double share = share_keys.Positive(kShare).value_or(1);
  // This kind leaves out the slowest pairs of a whole head. The others turn a smaller head.
  const bool is_proportional = scaling == &RopeScaler::Proportional;
  if (share > 1 || (share < 1 && !is_proportional && !keys.Find("rotates_part_of_a_head"))) {
    share_keys.Fail(kShare, "must be 1 in this family, or less in a 'proportional' RoPE");
  }
  const int64_t pairs = static_cast<int64_t>(share * head_size) / 2;
  const int64_t spanned_pairs = is_proportional ? head_size / 2 : pairs;
  Rope rope;
  for (int64_t i = 0; i < pairs; ++i)
    rope.frequencies.push_back(std::pow(*theta, -1.0 * i / spanned_pairs));
  rope.checkpoint_order = CheckpointOrder(keys, head_size, spanned_pairs);
  (RopeScaler{keys, parameters, *theta, tokens, rope}.*scaling)();
  return rope;
}

}  // namespace tpuvp::compiler::transformer
