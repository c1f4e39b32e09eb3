#include "firmware/compiler/frontends/transformer/checkpoint_layout.h"

#include <fmt/core.h>

#include <algorithm>

#include "firmware/compiler/frontends/transformer/network/weights/parameters.h"

namespace tpuvp::compiler::transformer {
namespace {

constexpr std::string_view kBiasSuffix = "_bias";
constexpr std::string_view kExpertNumber = "{}";

bool HasAllExperts(const Weight& weight, const std::string& name) {
  return weight.of_experts() && name.find(kExpertNumber) == name.npos;
}

// Within its layer. Experts that share a tensor are bare parameters, and not modules.
std::string TensorNameOf(const Description& model, const Weight& weight) {
  const bool is_bias = weight.role == Weight::Role::kBias;
  const std::string& module = model.checkpoint.modules.at(
      weight.name.substr(0, weight.name.size() - (is_bias ? kBiasSuffix.size() : 0)));
  if (HasAllExperts(weight, module)) return module + (is_bias ? "_bias" : "");
  if (weight.role == Weight::Role::kSinks || weight.role == Weight::Role::kUntrained) return module;
  return module + (is_bias ? ".bias" : ".weight");
}

int64_t OutputsOf(const Weight& weight) { return weight.shape.empty() ? 1 : weight.shape.back(); }

// `all` are the weights beside it, itself included.
void ChooseColumns(const Description& model, int kind, const Weight& weight,
                   const std::vector<Weight>& all, CheckpointWeight& source) {
  int64_t before = 0;
  source.tensor_columns = 0;
  for (const Weight& other : all) {
    if (&other == &weight) before = source.tensor_columns;
    if (TensorNameOf(model, other) == TensorNameOf(model, weight))
      source.tensor_columns += OutputsOf(other);
  }
  const std::vector<int64_t> order =
      weight.turns ? model.kinds[kind].rope->checkpoint_order : std::vector<int64_t>{0};
  const int64_t head_size = order.size();
  const int64_t run = OutputsOf(weight) / weight.runs;
  for (int64_t ours = 0; ours < OutputsOf(weight); ++ours) {
    const int64_t output = ours - ours % head_size + order[ours % head_size];
    source.columns.push_back((output / run * source.tensor_columns + before) / weight.runs +
                             output % run);
  }
}

void ListPieces(const Description& model, int kind, const Weight& weight,
                CheckpointWeight& source) {
  const std::string name = TensorNameOf(model, weight);
  if (kind == kOuter) return source.pieces.push_back({name, 0, {}});
  const size_t number_at = name.find(kExpertNumber);
  int64_t place = 0;
  for (const int64_t layer : model.kinds[kind].stack) {
    const std::string prefix = fmt::format("model.layers.{}.", layer);
    if (!weight.of_experts()) source.pieces.push_back({prefix + name, 0, {place}});
    for (int64_t expert = 0; weight.of_experts() && expert < model.experts.count; ++expert) {
      std::string own = name;
      if (number_at != name.npos)
        own.replace(number_at, kExpertNumber.size(), std::to_string(expert));
      source.pieces.push_back({prefix + own, number_at == name.npos ? expert : 0, {place, expert}});
    }
    ++place;
  }
}

CheckpointWeight SourceOf(const Description& model, int kind, const Weight& weight,
                          const std::vector<Weight>& all) {
  CheckpointWeight source{ArgumentName(model, kind, weight.name)};
  ListPieces(model, kind, weight, source);
  ChooseColumns(model, kind, weight, all, source);
  const bool is_stack = HasAllExperts(weight, TensorNameOf(model, weight));
  source.tensor_shape = {source.tensor_columns};
  if (weight.shape.size() >= (weight.of_experts() ? 3 : 2)) {
    source.rows = weight.shape[weight.shape.size() - 2];
    source.transposed = weight.role != Weight::Role::kTable && !is_stack;
    source.tensor_shape.insert(source.tensor_shape.begin() + source.transposed, source.rows);
  }
  if (is_stack) source.tensor_shape.insert(source.tensor_shape.begin(), model.experts.count);
  if (weight.role == Weight::Role::kGains) source.offset = model.checkpoint.gain_offset;
  const Packing packing = PackingOf(model, kind, weight);
  source.format = packing.format;
  source.scales_argument = source.argument + kScalesSuffix;
  source.group = model.quantisation.group == 0 ? source.rows : model.quantisation.group;
  source.stored_group = packing.group;
  return source;
}

}  // namespace

std::vector<CheckpointWeight> CheckpointLayout(const std::string& path, const Defines& defines,
                                               int shards) {
  const Workload workload = WorkloadOf(defines, path, {shards}, Routing::kStated);
  const Description model = ReadDescription(path, workload);
  std::vector<CheckpointWeight> layout;
  for (int kind = kOuter; kind < static_cast<int>(model.kinds.size()); ++kind) {
    const std::vector<Weight> weights = kind == kOuter
                                            ? OuterWeightsOf(model, workload.plan)
                                            : WeightsOf(model, model.kinds[kind], workload.plan);
    for (const Weight& weight : weights) layout.push_back(SourceOf(model, kind, weight, weights));
  }
  return layout;
}

}  // namespace tpuvp::compiler::transformer
