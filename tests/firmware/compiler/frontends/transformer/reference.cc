#include "tests/firmware/compiler/frontends/transformer/reference.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace tpuvp::reference {
namespace {

double Dot(const double* a, const double* b, int count) {
  return std::inner_product(a, a + count, b, 0.0);
}

// Norms each run of `size` elements, with gains if there are any.
Vector Norm(Vector x, int size, const double* gains) {
  for (size_t start = 0; start < x.size(); start += size) {
    const double rms = std::sqrt(Dot(&x[start], &x[start], size) / size + 0.01);
    for (int i = 0; i < size; ++i) x[start + i] *= (gains ? gains[i] : 1) / rms;
  }
  return x;
}

Vector Rope(Vector x, const Kind& kind, int position) {
  const int half = kind.head_size / 2;
  for (size_t start = 0; start < x.size(); start += kind.head_size) {
    for (int i = 0; i < half; ++i) {
      const double angle = position * kind.frequencies[i];
      const double a = x[start + i];
      const double b = x[start + half + i];
      x[start + i] = a * std::cos(angle) - b * std::sin(angle);
      x[start + half + i] = b * std::cos(angle) + a * std::sin(angle);
    }
  }
  return x;
}

Vector VectorTimes(const Vector& x, const double* matrix, size_t columns) {
  Vector y(columns);
  for (const double element : x) {
    for (double& sum : y) sum += element * *matrix++;
  }
  return y;
}

// One layer, which takes a sequence's tokens in order.
struct Layer {
  const Model& model;
  const Kind& kind;
  const Arrays& arrays;
  size_t index;
  std::vector<Vector> keys;
  std::vector<Vector> values;

  const double* Weights(const std::string& name, const char* prefix = "weights.") const {
    const auto found = arrays.find(prefix + kind.name + "." + name);
    if (found == arrays.end()) return nullptr;
    return &found->second.values[index * found->second.values.size() / found->second.shape[0]];
  }

  Vector Project(const std::string& name, const Vector& x) const {
    const size_t columns = arrays.at("weights." + kind.name + "." + name).shape[2];
    Vector y = VectorTimes(x, Weights(name), columns);
    if (const double* a = Weights(name + ".a", "lora.")) {
      const Vector low = VectorTimes(x, a, kRank);
      const Vector extra = VectorTimes(low, Weights(name + ".b", "lora."), columns);
      for (size_t i = 0; i < columns; ++i) y[i] += extra[i];
    }
    if (const double* bias = Weights(name + "_bias")) {
      for (size_t i = 0; i < columns; ++i) y[i] += bias[i];
    }
    return y;
  }

  Vector Attend(const Vector& q) const {
    const int size = kind.head_size;
    const int count = keys.size();
    Vector result(q.size());
    for (int head = 0; head < kHeads; ++head) {
      const int shared = head / (kHeads / kind.kv_heads) * size;
      double total = 0;
      for (int token = std::max(count - kind.window, 0); token < count; ++token) {
        const double score = Dot(&q[head * size], &keys[token][shared], size);
        const double power =
            std::exp(model.is_gemma ? 3 * std::tanh(score / 2 / 3) : score / std::sqrt(size));
        total += power;
        for (int i = 0; i < size; ++i) result[head * size + i] += power * values[token][shared + i];
      }
      for (int i = 0; i < size; ++i) result[head * size + i] /= total;
    }
    return result;
  }

  Vector Attention(const Vector& x) {
    Vector q = Project("q", x);
    Vector k = Project("k", x);
    Vector v = Weights("v") ? Project("v", x) : k;
    if (model.is_gemma) {
      q = Norm(q, kind.head_size, Weights("q_norm"));
      k = Norm(k, kind.head_size, Weights("k_norm"));
      v = Norm(v, kind.head_size, nullptr);
    }
    const int position = keys.size();
    keys.push_back(Rope(k, kind, position));
    values.push_back(v);
    return Project("o", Attend(Rope(q, kind, position)));
  }

  Vector Mlp(const Vector& x) const {
    Vector hidden = Project("up", x);
    if (model.is_gemma) {
      const Vector gate = Project("gate", x);
      for (int i = 0; i < kMlpWidth; ++i) {
        const double inner = std::sqrt(2 / M_PI) * (gate[i] + 0.044715 * std::pow(gate[i], 3));
        hidden[i] *= gate[i] / 2 * (1 + std::tanh(inner));
      }
    } else {
      for (double& element : hidden) element /= 1 + std::exp(-element);
    }
    return Project("down", hidden);
  }

  void Run(Vector& x) {
    for (const std::string half : {"attention", "mlp"}) {
      const Vector normed = Norm(x, kWidth, Weights(half + "_norm"));
      Vector change = half == "mlp" ? Mlp(normed) : Attention(normed);
      if (model.is_gemma) change = Norm(change, kWidth, Weights(half + "_post_norm"));
      for (int i = 0; i < kWidth; ++i) x[i] += change[i];
    }
    for (double& element : x) element *= model.is_gemma ? *Weights("scale") : 1;
  }
};

}  // namespace

// Seven layers make a loop of two repeats with a loop inside, and one layer left over.
Model GemmaLike() {
  const Kind sliding{"sliding", 2, 4, 3, {1, 0.1}};
  const Kind full{"full", 1, 8, 1000, {1, 0.5, 0, 0}};
  return {R"({"hidden_activation": "gelu_pytorch_tanh", "tie_word_embeddings": true,
      "scale_embeddings": true, "post_norms": true, "qk_norm": true, "v_norm": true,
      "layer_scale": true,
      "hidden_size": 16, "intermediate_size": 24, "num_attention_heads": 4, "vocab_size": 20,
      "num_hidden_layers": 7, "sliding_window_pattern": 3, "sliding_window": 3,
      "num_key_value_heads": 2, "head_dim": 4, "num_global_key_value_heads": 1,
      "global_head_dim": 8, "attention_k_eq_v": true, "query_pre_attn_scalar": 4,
      "attn_logit_softcapping": 3, "final_logit_softcapping": 2, "rms_norm_eps": 0.01,
      "rope_parameters": {"sliding_attention": {"rope_theta": 100}, "full_attention": {
          "rope_theta": 16, "rope_type": "proportional", "partial_rotary_factor": 0.5}}})",
          {sliding, sliding, full, sliding, sliding, full, sliding},
          true};
}

// The three waves turn 3.18, 1.59 and 0.80 times in 20 tokens: one is kept, one blended, and one
// slowed by 4.
Model PlainModel() {
  const double blend = (20 * 0.5 / (2 * M_PI) - 1) / (3 - 1);
  const Kind full{"full", 4, 6, 1000, {1, 0.5 * (blend + (1 - blend) / 4), 0.25 / 4}};
  return {R"({"hidden_size": 16, "intermediate_size": 24, "num_attention_heads": 4,
      "vocab_size": 20, "num_hidden_layers": 2, "head_dim": 6, "gated_mlp": false,
      "qkv_bias": true, "rms_norm_eps": 0.01, "rope_theta": 8, "rope_scaling": {
          "rope_type": "llama3", "factor": 4, "low_freq_factor": 1, "high_freq_factor": 3,
          "original_max_position_embeddings": 20}})",
          {full, full},
          false};
}

Arrays RandomWeights(const Model& model, bool with_lora) {
  Arrays arrays;
  std::mt19937 random(1);
  // Multiples of 1 / 64, which bf16 holds.
  const auto fill = [&](const std::string& name, int count, double middle) -> Array& {
    Array& array = arrays[name];
    for (int i = 0; i < count; ++i) array.values.push_back(middle + (random() % 49 - 24.0) / 64);
    return array;
  };
  fill("weights.embedding", kVocabulary * kWidth, 0).shape = {kVocabulary, kWidth};
  if (!model.is_gemma)
    fill("weights.output", kVocabulary * kWidth, 0).shape = {kVocabulary, kWidth};
  fill("weights.final_norm", kWidth, 1).shape = {kWidth};
  std::map<std::string, int64_t> counts;
  for (const Kind& kind : model.layers) {
    const int64_t layers = ++counts[kind.name];
    const std::string weights = "weights." + kind.name + ".";
    const auto row = [&](const std::string& name, int size, double middle) {
      fill(weights + name, size, middle).shape = {layers, size};
    };
    const auto matrix = [&](const std::string& name, int rows, int columns) {
      fill(weights + name, rows * columns, 0).shape = {layers, rows, columns};
      if (!with_lora) return;
      const std::string lora = "lora." + kind.name + "." + name;
      fill(lora + ".a", rows * kRank, 0).shape = {layers, rows, kRank};
      fill(lora + ".b", kRank * columns, 0).shape = {layers, kRank, columns};
    };
    for (const std::string name : {"q", "k", "v"}) {
      if (name == "v" && model.is_gemma && kind.name == "full") continue;
      const int columns = (name == "q" ? kHeads : kind.kv_heads) * kind.head_size;
      matrix(name, kWidth, columns);
      if (!model.is_gemma) row(name + "_bias", columns, 0);
      if (model.is_gemma && name != "v") row(name + "_norm", kind.head_size, 1);
    }
    matrix("o", kHeads * kind.head_size, kWidth);
    matrix("up", kWidth, kMlpWidth);
    matrix("down", kMlpWidth, kWidth);
    for (const char* name : {"attention_norm", "mlp_norm"}) row(name, kWidth, 1);
    if (!model.is_gemma) continue;
    matrix("gate", kWidth, kMlpWidth);
    for (const char* name : {"attention_post_norm", "mlp_post_norm"}) row(name, kWidth, 0);
    fill(weights + "scale", 1, 1).shape = {layers};
  }
  return arrays;
}

Pass Forward(const Model& model, const Arrays& weights, const Vector& tokens) {
  const Vector& embedding = weights.at("weights.embedding").values;
  std::vector<Vector> states;
  for (const double token : tokens) {
    const double* row = &embedding[static_cast<size_t>(token) * kWidth];
    for (double& element : states.emplace_back(row, row + kWidth)) {
      element *= model.is_gemma ? std::sqrt(kWidth) : 1;
    }
  }
  Pass pass;
  for (const Kind& kind : model.layers) {
    Layer layer{model, kind, weights, pass.cache[kind.name + ".k"].size()};
    for (Vector& state : states) layer.Run(state);
    pass.cache[kind.name + ".k"].push_back(layer.keys);
    pass.cache[kind.name + ".v"].push_back(layer.values);
  }
  const Vector& output = model.is_gemma ? embedding : weights.at("weights.output").values;
  for (const Vector& state : states) {
    const Vector normed = Norm(state, kWidth, weights.at("weights.final_norm").values.data());
    Vector& logits = pass.logits.emplace_back();
    for (int token = 0; token < kVocabulary; ++token) {
      const double logit = Dot(normed.data(), &output[token * kWidth], kWidth);
      logits.push_back(model.is_gemma ? 2 * std::tanh(logit / 2) : logit);
    }
  }
  return pass;
}

double Loss(const Model& model, const Arrays& arrays) {
  const Array& tokens = arrays.at("tokens");
  const double* target = arrays.at("targets").values.data();
  double sum = 0;
  for (auto first = tokens.values.begin(); first != tokens.values.end(); first += tokens.shape[1]) {
    const Pass pass = Forward(model, arrays, Vector(first, first + tokens.shape[1]));
    for (const Vector& logits : pass.logits) {
      double total = 0;
      for (const double logit : logits) total += std::exp(logit);
      sum += std::log(total) - logits[static_cast<size_t>(*target++)];
    }
  }
  return sum / tokens.values.size();
}

}  // namespace tpuvp::reference
