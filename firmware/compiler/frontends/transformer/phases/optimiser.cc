#include "firmware/compiler/frontends/transformer/phases/optimiser.h"

#include <cmath>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/layout.h"
#include "firmware/compiler/frontends/transformer/network/operations.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler::transformer {
namespace {

constexpr double kMeanDecay = 0.9;
constexpr double kSquareDecay = 0.999;
constexpr double kAdamEpsilon = 1e-8;
// A tensor is updated a slice at a time, so that its new value needs no memory of its own. A slice
// of this size can wait in VMEM.
constexpr int64_t kSliceElements = 1 << 19;

int64_t SliceCount(const Shape& shape) {
  const int64_t elements = ElementCount(shape);
  const int64_t fewest = CeilDiv(elements, kSliceElements);
  for (int64_t count = fewest; count <= 4 * fewest; ++count) {
    if (elements % count == 0) return count;
  }
  return shape[0];
}

// "adam.mean.full.q", for "weights.full.q".
std::string MomentName(const char* moment, const Parameter& parameter) {
  return std::string("adam.") + moment + parameter.argument.substr(parameter.argument.find('.'));
}

}  // namespace

Optimiser::Optimiser(Shard& shard, Parameters& parameters)
    : shard_(shard),
      step_(shard.Argument("step", {ElementType::kI32, {}})),
      learning_rate_(shard.Argument("learning_rate", {ElementType::kF32, {}})) {
  for (const Parameter& parameter : parameters.all()) {
    if (parameter.trained) DeclareMoments(parameter);
  }
  if (shard.workload().phase != Phase::kLora) return;
  for (size_t kind = 0; kind < shard.model().kinds.size(); ++kind) DeclareFactors(parameters, kind);
}

// Routed experts have none.
void Optimiser::DeclareFactors(Parameters& parameters, int kind) {
  const int64_t rank = shard_.workload().rank;
  for (const Weight& matrix :
       WeightsOf(shard_.model(), shard_.model().kinds[kind], shard_.plan())) {
    if (matrix.role != Weight::Role::kMatrix || matrix.of_experts()) continue;
    for (const int kept : {0, 1}) {
      Weight factor{matrix.name + (kept == 0 ? ".a" : ".b"), Weight::Role::kFactor, matrix.shape};
      factor.shape[1 - kept] = rank;
      if (matrix.cuts[0].dimension == kept) factor.cuts = matrix.cuts;
      DeclareMoments(parameters.AddFactor(kind, factor));
    }
  }
}

void Optimiser::DeclareMoments(const Parameter& parameter) {
  trained_.push_back(&parameter);
  means_.push_back(shard_.State(MomentName("mean", parameter), parameter.whole, parameter.cuts));
  roots_.push_back(shard_.State(MomentName("rms", parameter), parameter.whole, parameter.cuts));
}

void Optimiser::Step(const Tensors& gradients) {
  shard_.Enter("adam", "optimiser");
  const auto filled = [&](double decay) {
    return -Apply("v.expm1", (F32(step_) + 1) * std::log(decay));
  };
  const Tensor rate = Barrier(learning_rate_ / filled(kMeanDecay));
  const Tensor root_scale = Barrier(Apply("v.rsqrt", filled(kSquareDecay)));
  const Tensor kept_weight = Barrier(1 - learning_rate_ * shard_.workload().weight_decay);
  // A full step 0 has no moments before it.
  const bool may_be_first = shard_.workload().phase == Phase::kTrain;
  const Tensor history = Barrier(may_be_first ? F32(step_ != 0) : FullLike(rate, 1));
  // From a weight and its two moments, the new ones.
  const auto updated = [&](const Tensors& old, const Tensor& gradient) {
    const auto spread = [&](const Tensor& number) { return Broadcast(number, gradient.shape()); };
    const Tensor kept_mean = kMeanDecay * (old[1] * spread(history));
    const Tensor mean = Barrier(kept_mean + (1 - kMeanDecay) * gradient);
    const Tensor old_root = old[2] * spread(history);
    const Tensor kept_square = kSquareDecay * old_root * old_root;
    const Tensor root =
        Barrier(Apply("v.sqrt", kept_square + (1 - kSquareDecay) * gradient * gradient));
    const Tensor divisor = root * spread(root_scale) + kAdamEpsilon;
    const Tensor decayed = old[0] * spread(kept_weight);
    return Tensors{decayed - spread(rate) * mean / divisor, mean, root};
  };
  for (size_t i = 0; i < trained_.size(); ++i) {
    const Parameter& parameter = *trained_[i];
    const Shape& shape = parameter.value.shape();
    const int64_t count = SliceCount(shape);
    const auto sliced = [&](const Tensor& x) {
      return Reshape(x, {count, ElementCount(shape) / count});
    };
    const Tensors state =
        Repeat(count, {sliced(parameter.value), sliced(means_[i]), sliced(roots_[i])},
               [&](const Tensor& slice, Tensors all) {
                 Tensors parts;
                 for (const Tensor& whole : all) parts.push_back(Pick(whole, 0, At(slice)));
                 parts = updated(parts, Pick(sliced(gradients[i]), 0, At(slice)));
                 for (size_t j = 0; j < all.size(); ++j)
                   all[j] = WriteAt(all[j], At(slice), parts[j]);
                 return all;
               });
    shard_.Result("new." + parameter.argument, Reshape(state[0], shape), parameter.cuts);
    shard_.Result("new." + MomentName("mean", parameter), Reshape(state[1], shape), parameter.cuts);
    shard_.Result("new." + MomentName("rms", parameter), Reshape(state[2], shape), parameter.cuts);
  }
}

}  // namespace tpuvp::compiler::transformer
