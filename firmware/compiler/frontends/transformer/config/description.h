#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tpuvp::compiler::transformer {

inline constexpr int64_t kMaxLayers = 1024;
inline constexpr int64_t kNoWindow = INT32_MAX;

enum class Activation : uint8_t { kSilu, kGeluTanh, kGelu, kRelu };

// Layers that compute alike, and so have weights of the same shapes.
struct LayerKind {
  std::string name;  // "full" or "sliding"; a second of either is "full2"
  int64_t layer_count = 0;
  int64_t mlp_width = 0;
  int64_t kv_heads = 0;
  int64_t head_size = 0;
  // How many tokens a query sees, its own included.
  int64_t window = kNoWindow;
  bool values_from_keys = false;
  double score_scale = 1;
  double score_cap = 0;  // 0 for none.
  // Radians a position, for each pair of a head's elements.
  std::vector<double> frequencies;
};

// A decoder-only transformer. docs/reference/transformers.md says what each feature computes.
struct Description {
  std::string file;
  std::vector<std::string> notices;
  int64_t width = 0;
  int64_t heads = 0;
  int64_t vocabulary = 0;
  std::vector<LayerKind> kinds;
  // For each layer, an index into `kinds`.
  std::vector<int> layers;
  Activation activation = Activation::kSilu;
  double norm_epsilon = 0;
  double logit_cap = 0;  // 0 for none.
  bool gated_mlp = true;
  bool tied_embeddings = false;
  bool scale_embeddings = false;
  bool qkv_bias = false;
  bool qk_norm = false;
  bool v_norm = false;
  bool post_norms = false;
  bool layer_scale = false;
};

// Reads a description of our own or a Hugging Face config.json. Throws InputError, also if the
// model does not divide among that many chips.
Description ReadDescription(const std::string& path, int chips,
                            std::optional<int64_t> first_layers);

}  // namespace tpuvp::compiler::transformer
