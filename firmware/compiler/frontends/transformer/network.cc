#include "firmware/compiler/frontends/transformer/network.h"

#include <algorithm>
#include <cmath>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/indexing.h"
#include "firmware/compiler/frontends/tensor/layout.h"
#include "firmware/compiler/frontends/transformer/operations.h"

namespace tpuvp::compiler::transformer {

std::vector<Matrix> MatricesOf(const Description& model, const LayerKind& kind, int64_t chips) {
  const int64_t query_width = model.heads * kind.head_size;
  const int64_t key_width = kind.kv_heads * kind.head_size;
  const int64_t key_parts = std::min(kind.kv_heads, chips);
  std::vector<Matrix> matrices = {{"q", model.width, query_width, 1, chips},
                                  {"k", model.width, key_width, 1, key_parts}};
  if (!kind.values_from_keys) matrices.push_back({"v", model.width, key_width, 1, key_parts});
  matrices.push_back({"o", query_width, model.width, chips, 1});
  if (model.gated_mlp) matrices.push_back({"gate", model.width, kind.mlp_width, 1, chips});
  matrices.push_back({"up", model.width, kind.mlp_width, 1, chips});
  matrices.push_back({"down", kind.mlp_width, model.width, chips, 1});
  return matrices;
}

class Network::LayerWriter {
 public:
  LayerWriter(const Network& network, const LayerPlace& place, const Adapters& adapters)
      : network_(network),
        shard_(network.shard_),
        model_(network.model_),
        kind_(model_.kinds[place.kind]),
        place_(place),
        adapters_(adapters) {}

  Traced Write(Traced x, const Attend& attend) {
    x = AddTo(x, "attention", Attention(Fork(shard_, Norm("attention_norm", x)), attend));
    x = AddTo(x, "mlp", Mlp(Fork(shard_, Norm("mlp_norm", x))));
    if (!model_.layer_scale) return x;
    return Times(shard_, x, Traced(Broadcast(Weight("scale"), x.value().shape())));
  }

 private:
  Tensor Weight(const std::string& name) const {
    return place_.Read(network_.weights_.at(kind_.name + "." + name));
  }

  Traced Norm(const std::string& name, const Traced& x) {
    shard_.Enter(name, "norm");
    const Tensor gains = name == "v_norm"
                             ? Full(shard_.builder(), {ElementType::kF32, {kind_.head_size}}, 1)
                             : Weight(name);
    return RmsNorm(shard_, x, gains, model_.norm_epsilon);
  }

  Traced Project(const std::string& name, const Traced& x) {
    shard_.Enter(name, "projection");
    const Traced frozen = Product(shard_, x, Traced(Weight(name)));
    if (adapters_.empty()) return frozen;
    shard_.Enter(name, "lora");
    const Traced narrow = Product(shard_, x, adapters_.at(name + ".a"));
    return Plus(shard_, frozen, Product(shard_, narrow, adapters_.at(name + ".b")));
  }

  // [sequence, token, KV head, query head, element]
  Traced ProjectHeads(const std::string& name, const Traced& x) {
    Traced flat = Project(name, x);
    if (model_.qkv_bias) {
      flat = Plus(shard_, flat, Traced(InEachRow(Weight(name + "_bias"), flat.value())));
    }
    const int64_t kv_heads = std::max<int64_t>(kind_.kv_heads / shard_.chips(), 1);
    const int64_t tokens = network_.tokens_;
    const Shape shape = {x.value().size(0) / tokens, tokens, kv_heads,
                         flat.value().size(1) / kv_heads / kind_.head_size, kind_.head_size};
    return Reshaped(shard_, Stored(shard_, flat), shape);
  }

  Traced Arrange(const std::string& name, const Traced& heads, bool normed) {
    return TokensAfterHeads(shard_, normed ? Stored(shard_, Norm(name + "_norm", heads)) : heads);
  }

  Traced Rotated(const std::string& name, const Traced& heads) {
    const Traced arranged = Arrange(name, heads, model_.qk_norm);
    shard_.Enter(name, "rope");
    return Rotate(shard_, arranged, network_.rotations_[place_.kind]);
  }

  Traced Attention(const Traced& x, const Attend& attend) {
    const Traced q = ProjectHeads("q", x);
    const Traced k = ProjectHeads("k", x);
    const Traced v = kind_.values_from_keys ? k : ProjectHeads("v", x);
    const Traced queries = Rotated("q", q);
    const Traced keys = Rotated("k", k);
    return Project("o", attend(queries, keys, Arrange("v", v, model_.v_norm)));
  }

  Traced Mlp(const Traced& x) {
    const Traced gate = Project(model_.gated_mlp ? "gate" : "up", x);
    shard_.Enter("activation", "elementwise");
    Traced hidden = Activate(shard_, gate, model_.activation);
    if (model_.gated_mlp) {
      const Traced up = Project("up", x);
      shard_.Enter("activation", "elementwise");
      hidden = Times(shard_, up, Stored(shard_, hidden));
    }
    return Project("down", hidden);
  }

  Traced AddTo(const Traced& residual, const std::string& name, const Traced& partial) {
    shard_.Enter(name + "_residual", "elementwise");
    const Traced sum = Join(shard_, partial);
    return Plus(shard_, residual, model_.post_norms ? Norm(name + "_post_norm", sum) : sum);
  }

  const Network& network_;
  Shard& shard_;
  const Description& model_;
  const LayerKind& kind_;
  const LayerPlace& place_;
  const Adapters& adapters_;
};

Network::Network(Shard& shard, const Description& model, const Tensor& positions)
    : shard_(shard), model_(model), tokens_(positions.size(0)) {
  Declare("embedding", {model.vocabulary, model.width}, {0, shard.chips()});
  for (const LayerKind& kind : model.kinds) DeclareLayers(kind);
  Declare("final_norm", {model.width});
  if (!model.tied_embeddings) {
    Declare("output", {model.vocabulary, model.width}, {0, shard.chips()});
  }
  shard.Enter("angles", "rope");
  for (const LayerKind& kind : model.kinds) rotations_.push_back(RotationAt(positions, kind));
}

void Network::Declare(const std::string& name, const Shape& shape, Split split) {
  weights_.emplace(name, shard_.Argument("weights." + name, {shard_.element(), shape}, split));
  weight_count_ += ElementCount(shape);
}

void Network::DeclareLayers(const LayerKind& kind) {
  const auto declare = [&](const std::string& name, const Shape& shape, Split split = {}) {
    Declare(kind.name + "." + name, Concatenated(Shape{kind.layer_count}, shape), split);
  };
  for (const Matrix& matrix : MatricesOf(model_, kind, shard_.chips())) {
    declare(matrix.name, {matrix.inputs, matrix.outputs},
            matrix.input_parts > 1 ? Split{1, matrix.input_parts} : Split{2, matrix.output_parts});
    if (model_.qkv_bias && (matrix.name == "q" || matrix.name == "k" || matrix.name == "v")) {
      declare(matrix.name + "_bias", {matrix.outputs}, {1, matrix.output_parts});
    }
  }
  for (const std::string half : {"attention", "mlp"}) {
    declare(half + "_norm", {model_.width});
    if (model_.post_norms) declare(half + "_post_norm", {model_.width});
  }
  if (model_.qk_norm) {
    for (const char* name : {"q_norm", "k_norm"}) declare(name, {kind.head_size});
  }
  if (model_.layer_scale) declare("scale", {});
}

Tensor Network::FirstToken(const Shape& shape) {
  const Tensor chip(shard_.builder(), shard_.builder().PartitionId());
  return Broadcast(Convert(chip, ElementType::kI32) * weights_.at("embedding").size(0), shape);
}

Tensor Network::Embed(const Tensor& tokens) {
  shard_.Enter("embedding", "embedding");
  const Tensor& table = weights_.at("embedding");
  const Tensor own = tokens - FirstToken(tokens.shape());
  Tensor rows = Gather(table, own, {{1}, {0}, {0}, {}, {}, 1}, {1, model_.width});
  if (model_.scale_embeddings) rows = rows * std::sqrt(model_.width);
  const Tensor is_here = AlongRows(IsBelow(own, table.size(0)), rows);
  return shard_.OverChips("v.fadd", Select(is_here, rows, 0));
}

Traced Network::Layer(const LayerPlace& place, const Traced& x, const Attend& attend,
                      const Adapters& adapters) {
  return LayerWriter(*this, place, adapters).Write(x, attend);
}

Traced Network::Logits(const Traced& x) {
  shard_.Enter("final_norm", "norm");
  const Traced normed =
      Fork(shard_, RmsNorm(shard_, x, weights_.at("final_norm"), model_.norm_epsilon));
  shard_.Enter("logits", "projection");
  const Tensor& table = weights_.at(model_.tied_embeddings ? "embedding" : "output");
  const Traced logits = Product(shard_, normed, Traced(Transpose(table, {1, 0})));
  return model_.logit_cap > 0 ? SoftCap(shard_, logits, model_.logit_cap) : Stored(shard_, logits);
}

Tensor Network::TokensOf(const Tensor& logits) {
  const Tensor first = FirstToken(logits.shape());
  return Iota(shard_.builder(), logits.shape(), 1) + first;
}

}  // namespace tpuvp::compiler::transformer
