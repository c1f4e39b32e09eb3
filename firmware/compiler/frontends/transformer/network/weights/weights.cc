#include "firmware/compiler/frontends/transformer/network/weights/weights.h"

#include <fmt/core.h>

#include <numeric>

#include "support/input_error.h"

namespace tpuvp::compiler::transformer {
namespace {

using Role = Weight::Role;

class WeightLister {
 public:
  WeightLister(const Description& model, const LayerKind& kind, const Plan& plan)
      : model_(model), kind_(kind), plan_(plan) {}

  std::vector<Weight> List() {
    if (model_.latent) {
      AddLatentAttention(*model_.latent);
    } else {
      AddAttention();
    }
    if (kind_.has_experts()) {
      AddExperts(model_.experts);
    } else {
      AddMlp("", kind_.mlp_width);
    }
    for (const std::string half : {"attention", "mlp"}) {
      AddOutside({half + "_norm", Role::kGains, {model_.width}});
      if (model_.post_norms) AddOutside({half + "_post_norm", Role::kGains, {model_.width}});
    }
    if (model_.qk_norm) {
      for (const char* name : {"q_norm", "k_norm"})
        list_.push_back({name, Role::kGains, {kind_.head_size}});
    }
    if (model_.sinks)
      list_.push_back({"sinks", Role::kSinks, {model_.heads}, {{0, plan_.layer_axis()}}});
    if (model_.layer_scale) AddOutside({"scale", Role::kUntrained, {}});
    return std::move(list_);
  }

 private:
  // It acts where all the layer's chips compute the same.
  void AddOutside(Weight weight) {
    weight.works_apart = false;
    list_.push_back(std::move(weight));
  }

  Weight& AddColumns(const std::string& name, int64_t inputs, int64_t outputs, Axis axis) {
    return list_.emplace_back(Weight{name, Role::kMatrix, {inputs, outputs}, {{1, axis}}});
  }

  void AddRows(const std::string& name, int64_t inputs) {
    list_.push_back({name, Role::kMatrix, {inputs, model_.width}, {{0, plan_.layer_axis()}}});
  }

  // For the last weight, which is a matrix.
  void AddBias() {
    Weight bias = list_.back();
    const int inputs = bias.shape.size() - 2;
    bias.name += "_bias";
    bias.role = Role::kBias;
    bias.shape.erase(bias.shape.begin() + inputs);
    if (!bias.cuts.empty() && bias.cuts.back().dimension == inputs) {
      bias.cuts.pop_back();
      bias.works_apart = bias.of_experts();
    } else if (!bias.cuts.empty()) {
      bias.cuts.back().dimension = inputs;
    }
    list_.push_back(std::move(bias));
  }

  void AddAttention() {
    const auto add = [&](const std::string& name, int64_t heads) {
      AddColumns(name, model_.width, heads * kind_.head_size, plan_.kv_axis(heads)).turns =
          name != "v" && kind_.rope;
      if (model_.qkv_bias) AddBias();
    };
    add("q", model_.heads);
    add("k", kind_.kv_heads);
    if (!kind_.values_from_keys) add("v", kind_.kv_heads);
    AddRows("o", model_.heads * kind_.head_size);
    if (model_.output_bias) AddBias();
  }

  void AddLatentAttention(const LatentAttention& latent) {
    const auto add_whole = [&](const std::string& name, int64_t outputs) {
      AddColumns(name, model_.width, outputs, {}).turns = name == "k_rope";
      if (model_.qkv_bias) AddBias();
      if (name != "k_rope") list_.push_back({name + "_norm", Role::kGains, {outputs}});
    };
    const auto add_heads = [&](const std::string& name, int64_t inputs, int64_t size) {
      AddColumns(name, inputs, model_.heads * size, plan_.layer_axis()).runs = model_.heads;
    };
    if (latent.query_rank > 0) add_whole("q_a", latent.query_rank);
    const std::string queries = latent.query_rank > 0 ? "q_b" : "q";
    const int64_t query_inputs = latent.query_rank > 0 ? latent.query_rank : model_.width;
    add_heads(queries, query_inputs, kind_.head_size);
    add_heads(queries + "_rope", query_inputs, latent.rope_size);
    list_.back().turns = true;
    add_whole("kv_a", latent.rank);
    add_whole("k_rope", latent.rope_size);
    add_heads("k", latent.rank, kind_.head_size);
    add_heads("v", latent.rank, latent.value_size);
    AddRows("o", model_.heads * latent.value_size);
    if (model_.output_bias) AddBias();
  }

  void AddMlp(const std::string& prefix, int64_t width) {
    for (const std::string name : {"gate", "up"}) {
      if (name == "gate" && !model_.gated_mlp) continue;
      AddColumns(prefix + name, model_.width, width, plan_.layer_axis());
      if (model_.mlp_bias) AddBias();
    }
    AddRows(prefix + "down", width);
    if (model_.mlp_bias) AddBias();
  }

  void AddExperts(const Experts& experts) {
    list_.push_back({"router", Role::kRouter, {model_.width, experts.count}});
    if (experts.biases) AddBias();
    if (experts.biased_choice)
      list_.push_back({"router_offsets", Role::kUntrained, {experts.count}});
    const Cut by_expert{0, plan_.expert_axis()};
    for (const char* name : {"experts.gate", "experts.up"}) {
      list_.push_back({name,
                       Role::kMatrix,
                       {experts.count, model_.width, experts.width},
                       {by_expert, {2, plan_.tensor_axis()}}});
      if (model_.checkpoint.interleaved) list_.back().runs = experts.width;
      if (experts.biases) AddBias();
    }
    list_.push_back({"experts.down",
                     Role::kMatrix,
                     {experts.count, experts.width, model_.width},
                     {by_expert, {1, plan_.tensor_axis()}}});
    if (experts.biases) AddBias();
    if (experts.shared_width > 0) AddMlp("shared.", experts.shared_width);
    if (experts.gated_shared) list_.push_back({"shared.router", Role::kRouter, {model_.width, 1}});
  }

  const Description& model_;
  const LayerKind& kind_;
  const Plan& plan_;
  std::vector<Weight> list_;
};

// Files exempt a first or last layer at times. A kind's layers are one stack, like its middle one.
int64_t MiddleLayerOf(const Description& model, int kind) {
  int64_t layer = 0;
  for (int64_t left = model.kinds[kind].layer_count / 2; model.layers[layer] != kind || left-- > 0;)
    ++layer;
  return layer;
}

}  // namespace

std::vector<Weight> WeightsOf(const Description& model, const LayerKind& kind, const Plan& plan) {
  return WeightLister(model, kind, plan).List();
}

std::vector<Weight> OuterWeightsOf(const Description& model, const Plan& plan) {
  const Weight embedding{
      "embedding", Role::kTable, {model.vocabulary, model.width}, {{0, plan.vocabulary_axis()}}};
  std::vector<Weight> weights = {embedding, {"final_norm", Role::kGains, {model.width}}};
  if (!model.tied_embeddings) weights.emplace_back(embedding).name = "output";
  for (Weight& weight : weights) weight.works_apart = false;
  return weights;
}

TensorType Packing::CodesOf(Shape matrix) const {
  if (!IsFourBits(format)) {
    return {format == WeightFormat::kInt8 ? ElementType::kI8 : ElementType::kF8E4M3, matrix};
  }
  matrix[matrix.size() - 2] /= 2;
  return {ElementType::kU8, matrix};
}

// MXFP4's are the exponents of powers of two, as an f32 holds them.
TensorType Packing::ScalesOf(Shape matrix) const {
  matrix[matrix.size() - 2] /= group;
  if (format == WeightFormat::kMxfp4) return {ElementType::kU8, matrix};
  return {format == WeightFormat::kInt4 ? ElementType::kF16 : ElementType::kF32, matrix};
}

Packing PackingOf(const Description& model, int kind, const Weight& weight) {
  const Quantisation& quantisation = model.quantisation;
  if (weight.role != Role::kMatrix ||
      !quantisation.Covers(fmt::format("model.layers.{}.{}", MiddleLayerOf(model, kind),
                                       model.checkpoint.modules.at(weight.name)))) {
    return {};
  }
  const int64_t inputs = PartShape(weight.shape, weight.cuts)[weight.shape.size() - 2];
  const Packing packing{quantisation.format, std::gcd(quantisation.group, inputs)};
  if (IsFourBits(packing.format) && packing.group % 2 != 0) {
    throw InputError(model.file, fmt::format("a chip's part of '{}' has {} inputs, which cannot be "
                                             "paired into bytes",
                                             weight.name, inputs));
  }
  return packing;
}

}  // namespace tpuvp::compiler::transformer
