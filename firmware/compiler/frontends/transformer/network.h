#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "firmware/compiler/frontends/transformer/attention.h"
#include "firmware/compiler/frontends/transformer/layer_loop.h"
#include "firmware/compiler/frontends/transformer/shard.h"

namespace tpuvp::compiler::transformer {

// A layer multiplies its activations by [inputs, outputs].
struct Matrix {
  std::string name;
  int64_t inputs = 0;
  int64_t outputs = 0;
  int64_t input_parts = 1;
  int64_t output_parts = 1;
};
std::vector<Matrix> MatricesOf(const Description& model, const LayerKind& kind, int64_t chips);

// From queries, keys and values, as attention.h has them.
using Attend = std::function<Traced(const Traced&, const Traced&, const Traced&)>;
// The LoRA factors of one layer, such as "q.a" and "q.b".
using Adapters = std::map<std::string, Traced>;

// A transformer's weights, and the forward pass that every phase shares. Activations have a row
// for each token of each sequence, and every chip has them all.
class Network {
 public:
  // Declares the weights. `positions` are those of a sequence's tokens.
  Network(Shard& shard, const Description& model, const Tensor& positions);

  int64_t weight_count() const { return weight_count_; }

  Tensor Embed(const Tensor& tokens);
  Traced Layer(const LayerPlace& place, const Traced& x, const Attend& attend,
               const Adapters& adapters = {});
  // For this chip's part of the vocabulary.
  Traced Logits(const Traced& x);
  // The token that each of those stands for.
  Tensor TokensOf(const Tensor& logits);

 private:
  class LayerWriter;

  void Declare(const std::string& name, const Shape& shape, Split split = {});
  void DeclareLayers(const LayerKind& kind);
  Tensor FirstToken(const Shape& shape);

  Shard& shard_;
  const Description& model_;
  int64_t tokens_;
  int64_t weight_count_ = 0;
  std::map<std::string, Tensor> weights_;
  std::vector<Rotation> rotations_;
};

}  // namespace tpuvp::compiler::transformer
