#include "firmware/compiler/frontends/transformer/phases/memory.h"

#include <algorithm>

#include "firmware/compiler/frontends/transformer/network/weights/weights.h"

namespace tpuvp::compiler::transformer {
namespace {

// A weight, its gradient and two moments.
constexpr double kTrainedBytes = 16;
// A weight as it is multiplied, and its gradient in f32 and as it is sent.
constexpr double kGatheredBytes = 8;
// A matrix's input and output, their gradients, and as much again for what lies between matrices.
constexpr double kCopiesOfRows = 4;
// The rest is for the gaps between tensors, and for the roughness of these figures.
constexpr double kUsableShare = 0.75;

double OwnElements(const Weight& weight) {
  return ElementCount(PartShape(weight.shape, weight.cuts));
}

// Whatever the microbatch.
double WeightBytes(const Description& model, const Workload& workload) {
  const Plan& plan = workload.plan;
  const double stored_bytes =
      workload.phase == Phase::kTrain ? kTrainedBytes : BytesOf(workload.element);
  double bytes = 0;
  double most_gathered = 0;
  const auto add = [&](const std::vector<Weight>& weights, size_t layers) {
    double gathered = 0;
    for (const Weight& weight : weights) {
      gathered += OwnElements(weight);
      bytes +=
          layers * OwnElements(weight) * stored_bytes / plan.fsdp_axis(weight.of_experts()).size;
    }
    most_gathered = std::max(most_gathered, gathered);
  };
  add(OuterWeightsOf(model, plan), 1);
  for (const LayerKind& kind : model.kinds) add(WeightsOf(model, kind, plan), kind.stack.size());
  return bytes + most_gathered * kGatheredBytes;
}

double BytesPerToken(const Description& model, const Workload& workload) {
  double kept = 0;
  for (const KeptRows& rows : KeptRowsOf(model, workload))
    kept += rows.width * model.kinds[rows.kind].layer_count;
  double most_passing = 0;
  for (const LayerKind& kind : model.kinds) {
    double passing = 0;
    for (const Weight& weight : WeightsOf(model, kind, workload.plan)) {
      if (weight.role != Weight::Role::kMatrix) continue;
      const Shape part = PartShape(weight.shape, weight.cuts);
      passing += weight.of_experts() ? model.width * model.experts.per_token : part[0] + part[1];
    }
    most_passing = std::max(most_passing, passing);
  }
  return (kept + kCopiesOfRows * most_passing) * BytesOf(workload.element);
}

}  // namespace

// Attention's first matrices come before "o". Nothing in the backward pass needs the last's output.
std::vector<KeptRows> KeptRowsOf(const Description& model, const Workload& workload) {
  const Remat remat = workload.remat;
  std::vector<KeptRows> kept;
  for (int kind = 0; kind < static_cast<int>(model.kinds.size()); ++kind) {
    kept.push_back({kind, "", model.width});
    for (const Weight& weight : WeightsOf(model, model.kinds[kind], workload.plan)) {
      if (remat == Remat::kFull || (remat == Remat::kKeepQkv && weight.name == "o")) break;
      const bool is_last =
          weight.name == "shared.down" || (weight.name == "down" && !model.post_norms);
      if (weight.role != Weight::Role::kMatrix || weight.of_experts() || is_last) continue;
      kept.push_back({kind, weight.name, PartShape(weight.shape, weight.cuts)[1]});
    }
  }
  return kept;
}

int64_t LargestMicrobatch(const Description& model, const Workload& workload) {
  const double room_bytes = kUsableShare * workload.shards.hbm_bytes - WeightBytes(model, workload);
  const double fitting = room_bytes / BytesPerToken(model, workload) / workload.tokens;
  auto sequences =
      static_cast<int64_t>(std::clamp<double>(fitting, workload.microbatch, workload.own_batch()));
  while (workload.own_batch() % sequences != 0) --sequences;
  return sequences;
}

}  // namespace tpuvp::compiler::transformer
