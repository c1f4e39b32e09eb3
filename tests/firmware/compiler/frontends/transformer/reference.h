#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

// Two small transformers in plain loops over doubles. They share nothing with the compiler.

namespace tpuvp::reference {

using Vector = std::vector<double>;

struct Array {
  std::vector<int64_t> shape;
  Vector values;
};
// By the names that the programs give their arguments.
using Arrays = std::map<std::string, Array>;

inline constexpr int kWidth = 16;
inline constexpr int kMlpWidth = 24;
inline constexpr int kHeads = 4;
inline constexpr int kVocabulary = 20;
inline constexpr int kRank = 2;

struct Kind {
  std::string name;
  int kv_heads;
  int head_size;
  int window;
  Vector frequencies;
};

struct Model {
  std::string json;
  std::vector<Kind> layers;
  // With all of Gemma's norms, scales and caps, or else with biases and a plain MLP.
  bool is_gemma;
};
Model GemmaLike();
Model PlainModel();

Arrays RandomWeights(const Model& model, bool with_lora);

// Of one sequence, token by token.
struct Pass {
  std::vector<Vector> logits;
  // "full.k" gives [layer of that kind][token], with the heads side by side.
  std::map<std::string, std::vector<std::vector<Vector>>> cache;
};
Pass Forward(const Model& model, const Arrays& weights, const Vector& tokens);

// The mean cross entropy of `tokens` and `targets`, which are among the arrays.
double Loss(const Model& model, const Arrays& arrays);

}  // namespace tpuvp::reference
