#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "firmware/compiler/frontends/transformer/config/rope.h"
#include "firmware/compiler/frontends/transformer/config/workload.h"

namespace tpuvp::compiler::transformer {

inline constexpr int64_t kNoWindow = INT32_MAX;

// The last is gpt-oss's: a steeper SiLU, with both halves of the MLP clamped.
enum class Activation : uint8_t { kSilu, kGeluTanh, kGelu, kRelu, kClampedSilu };

// Layers that compute alike, and so have weights of the same shapes.
struct LayerKind {
  // "full", "sliding" or "chunked", then "_experts" if it has them. A second of a name is "full2".
  std::string name;
  int64_t layer_count = 0;
  // The layer at each place of the kind's stacked tensors. Every stage of a pipeline has as many
  // places, and its spare ones repeat the kind's first layer.
  std::vector<int64_t> stack;
  int64_t mlp_width = 0;  // 0 for a layer with experts.
  int64_t kv_heads = 0;
  // Of queries and keys; in latent attention, without the part that turns.
  int64_t head_size = 0;
  // How many tokens a query sees, its own included.
  int64_t window = kNoWindow;
  // It sees only those since the last multiple of `window`.
  bool chunked = false;
  bool values_from_keys = false;
  double score_scale = 1;
  double score_cap = 0;  // 0 for none.
  std::optional<Rope> rope;

  bool has_experts() const { return mlp_width == 0; }
};

struct Experts {
  int64_t count = 0;
  int64_t per_token = 0;
  int64_t width = 0;
  // Of the MLP that every token passes as well; 0 for none.
  int64_t shared_width = 0;
  bool gated_shared = false;
  // The router's scores are sigmoids, or else a softmax.
  bool sigmoid = false;
  // A token's chosen scores are divided by their sum.
  bool normalised = false;
  double scale = 1;
  // A bias moves the choice but not the scores, and only the best groups' experts may be chosen.
  bool biased_choice = false;
  int64_t groups = 1;
  int64_t kept_groups = 1;
  // Of the router and of each expert's matrices.
  bool biases = false;
  // A score multiplies its expert's input, and not the output.
  bool scores_inputs = false;
};

// Keys and values are expanded from one short vector, which is all that the cache keeps, with a
// part of the keys that turns and that all heads share.
struct LatentAttention {
  int64_t query_rank = 0;  // 0 if queries are projected at once.
  int64_t rank = 0;
  int64_t rope_size = 0;
  int64_t value_size = 0;
};

// Layers without RoPE multiply a query by 1 + gain * log(1 + floor((position + 1) / period)).
struct QueryTemperature {
  double gain = 0;
  double period = 1;
};

struct CheckpointStyle {
  // By our name of a weight, its module: within a layer, or whole.
  std::map<std::string, std::string> modules;
  // What to add to a norm's weights to get its gains.
  double gain_offset = 0;
  // Where one tensor holds several weights, their outputs alternate.
  bool interleaved = false;
};

// A decoder-only transformer. docs/reference/transformers.md says what each feature computes.
struct Description {
  std::string file;
  std::vector<std::string> notices;
  int64_t width = 0;
  int64_t heads = 0;
  int64_t vocabulary = 0;
  std::vector<LayerKind> kinds;
  // For each layer, an index into `kinds`; and the same, stage by stage.
  std::vector<int> layers;
  std::vector<std::vector<int>> stages;
  Experts experts;
  std::optional<LatentAttention> latent;
  std::optional<QueryTemperature> temperature;
  Quantisation quantisation;
  CheckpointStyle checkpoint;
  Activation activation = Activation::kSilu;
  double norm_epsilon = 0;
  double logit_cap = 0;  // 0 for none.
  bool gated_mlp = true;
  bool tied_embeddings = false;
  bool scale_embeddings = false;
  bool qkv_bias = false;
  bool output_bias = false;
  bool mlp_bias = false;
  bool qk_norm = false;
  // Without gains, and only in layers with RoPE.
  bool plain_qk_norm = false;
  bool v_norm = false;
  bool post_norms = false;
  bool layer_scale = false;
  // Each head has one more score, which takes its share of the softmax and has no value.
  bool sinks = false;

  bool HasLikeStages() const {
    return std::equal(stages.begin() + 1, stages.end(), stages.begin());
  }
};

// Reads a description of our own or a Hugging Face config.json. Throws InputError, also if the
// model does not divide as the workload's plan asks.
Description ReadDescription(const std::string& path, const Workload& workload);

}  // namespace tpuvp::compiler::transformer
