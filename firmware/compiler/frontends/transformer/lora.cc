// A LoRA training step. The forward pass keeps only each layer's input, and the backward pass
// computes the layer again from it.

#include <cmath>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/layout.h"
#include "firmware/compiler/frontends/transformer/operations.h"
#include "firmware/compiler/frontends/transformer/phases.h"

namespace tpuvp::compiler::transformer {
namespace {

constexpr ElementType kF32 = ElementType::kF32;
constexpr double kMeanDecay = 0.9;
constexpr double kSquareDecay = 0.999;
constexpr double kAdamEpsilon = 1e-8;

// One LoRA factor of all the layers of a kind, and Adam's moments for it.
struct Factor {
  int kind = 0;
  std::string name;  // "q.a"
  Split split;
  Tensor value;
  Tensor mean;
  Tensor rms;
};

struct Loss {
  Tensor value;
  Tensor gradient;
};

class LoraStep {
 public:
  explicit LoraStep(const Job& job) : job_(job), shard_(job.shard) {}

  void Write() {
    const Workload& workload = job_.workload;
    const Tensor targets = shard_.Indices("targets", job_.tokens.shape(), job_.model.vocabulary);
    const Tensor step = shard_.Argument("step", {ElementType::kI32, {}});
    const Tensor learning_rate = shard_.Argument("learning_rate", {kF32, {}});
    for (size_t kind = 0; kind < job_.model.kinds.size(); ++kind) DeclareFactors(kind);

    // The loss, then each factor's gradient.
    Tensors sums = {Full(shard_.builder(), {kF32, {}}, 0)};
    shard_.Enter("gradients", "optimiser");
    for (const Factor& factor : factors_) sums.push_back(FullLike(factor.value, 0));
    const Shape turns = {workload.batch / workload.microbatch,
                         workload.microbatch * workload.tokens};
    sums = Repeat(turns[0], sums, [&](const Tensor& turn, const Tensors& before) {
      const Position now{0, {}, turn.value()};
      const Tensor tokens = Pick(Reshape(job_.tokens, turns), 0, now);
      return AddMicrobatch(tokens, Pick(Reshape(targets, turns), 0, now), before);
    });
    shard_.Result("loss", sums[0]);
    UpdateFactors(sums, step, learning_rate);
  }

 private:
  std::string FullName(const Factor& factor) const {
    return job_.model.kinds[factor.kind].name + "." + factor.name;
  }

  void DeclareFactors(int kind) {
    const LayerKind& layers = job_.model.kinds[kind];
    const auto declare = [&](Factor factor, int64_t rows, int64_t columns) {
      const TensorType type{kF32, {layers.layer_count, rows, columns}};
      factor.value = shard_.Argument("lora." + FullName(factor), type, factor.split);
      factor.mean = shard_.Argument("adam.mean." + FullName(factor), type, factor.split);
      factor.rms = shard_.Argument("adam.rms." + FullName(factor), type, factor.split);
      factors_.push_back(factor);
    };
    const int64_t rank = job_.workload.rank;
    for (const Matrix& matrix : MatricesOf(job_.model, layers, shard_.chips())) {
      declare({kind, matrix.name + ".a", {1, matrix.input_parts}}, matrix.inputs, rank);
      declare({kind, matrix.name + ".b", {2, matrix.output_parts}}, rank, matrix.outputs);
    }
  }

  void SetScope(const char* pass, const LayerPlace& layer) {
    shard_.SetScope(pass + job_.model.kinds[layer.kind].name + "/");
  }

  Adapters AdaptersOf(const LayerPlace& layer) const {
    Adapters adapters;
    for (const Factor& factor : factors_) {
      if (factor.kind == layer.kind) adapters.emplace(factor.name, layer.Read(factor.value));
    }
    return adapters;
  }

  Traced Layer(const LayerPlace& layer, const Traced& x, const Adapters& adapters) {
    const auto attend = [&](const Traced& queries, const Traced& keys, const Traced& values) {
      return CausalAttention(shard_, job_.model.kinds[layer.kind], job_.workload.query_block,
                             queries, keys, values);
    };
    return job_.network.Layer(layer, x, attend, adapters);
  }

  // Gives the last layer's output, then for each kind the inputs of its layers.
  Tensors Forward(const Tensor& tokens) {
    shard_.SetScope("forward/");
    Tensors starts = {job_.network.Embed(tokens)};
    for (const LayerKind& kind : job_.model.kinds) {
      const Shape stack = Concatenated(Shape{kind.layer_count}, starts[0].shape());
      starts.push_back(Undefined(shard_.builder(), {shard_.element(), stack}));
    }
    const auto step = [&](const LayerPlace& layer, Tensors& carries) {
      SetScope("forward/", layer);
      shard_.Enter("checkpoint", "elementwise");
      carries[1 + layer.kind] = layer.Write(carries[1 + layer.kind], carries[0]);
      carries[0] = Layer(layer, Traced(carries[0]), AdaptersOf(layer)).value();
    };
    return ForEachLayer(job_.model, Order::kForward, starts, step);
  }

  // These rows' share of the whole batch's mean.
  Loss CrossEntropy(const Tensor& logits, const Tensor& targets) {
    shard_.Enter("loss", "loss");
    const double share = 1.0 / (job_.workload.batch * job_.workload.tokens);
    const Tensor wide = F32(logits);
    const auto powers = [&](const Tensor& shift) {
      return Apply("v.exp", wide - AlongRows(shift, wide));
    };
    const Tensor peak = Barrier(shard_.OverChips("v.fmax", RowReduce("v.fmax", wide, -3e38)));
    const Tensor total = shard_.OverChips("v.fadd", RowSum(powers(peak)));
    const Tensor log_total = Barrier(peak + Apply("v.log", total));
    const Tensor tokens = job_.network.TokensOf(logits);
    const Tensor is_target = tokens == AlongRows(targets, wide);
    const Tensor picked = shard_.OverChips("v.fadd", RowSum(Select(is_target, wide, 0)));
    const Tensor chances = powers(log_total);
    const Tensor gradient = Select(is_target, chances - 1, chances) * share;
    return {RowSum(log_total - picked) * share, Convert(gradient, logits.element())};
  }

  // The carries are the gradient of the layer's output, then the factors' sums.
  void Backward(const LayerPlace& layer, const Tensor& checkpoints, Tensors& carries) {
    SetScope("recompute/", layer);
    const Adapters adapters = AdaptersOf(layer);
    std::vector<Traced> inputs = {Traced(layer.Read(checkpoints))};
    const Traced output = Layer(layer, inputs[0], adapters);
    std::vector<size_t> sums;
    for (size_t i = 0; i < factors_.size(); ++i) {
      if (factors_[i].kind != layer.kind) continue;
      inputs.push_back(adapters.at(factors_[i].name));
      sums.push_back(1 + i);
    }
    SetScope("backward/", layer);
    const Tensors gradients = output.GradientsOf(inputs, carries[0]);
    carries[0] = gradients[0];
    shard_.Enter("gradients", "lora");
    for (size_t i = 0; i < sums.size(); ++i) {
      Tensor& sum = carries[sums[i]];
      sum = layer.Write(sum, gradients[1 + i] + layer.Read(sum));
    }
  }

  Tensors AddMicrobatch(const Tensor& tokens, const Tensor& targets, Tensors sums) {
    const Tensors saved = Forward(tokens);
    shard_.SetScope("forward/");
    const Traced output(saved[0]);
    const Traced logits = job_.network.Logits(output);
    const Loss loss = CrossEntropy(logits.value(), targets);
    const Tensor total_loss = sums[0] + loss.value;
    shard_.SetScope("backward/");
    sums[0] = logits.GradientsOf({output}, loss.gradient)[0];
    sums = ForEachLayer(job_.model, Order::kBackward, sums,
                        [&](const LayerPlace& layer, Tensors& carries) {
                          Backward(layer, saved[1 + layer.kind], carries);
                        });
    sums[0] = total_loss;
    return sums;
  }

  // Adam. Chips that have the same part of a factor each have a part of its gradient.
  void UpdateFactors(const Tensors& sums, const Tensor& step, const Tensor& learning_rate) {
    shard_.SetScope("");
    shard_.Enter("adam", "optimiser");
    const auto filled = [&](double decay) {
      return -Apply("v.expm1", (F32(step) + 1) * std::log(decay));
    };
    const Tensor rate = Barrier(learning_rate / filled(kMeanDecay));
    const Tensor rms_scale = Barrier(Apply("v.rsqrt", filled(kSquareDecay)));
    for (size_t i = 0; i < factors_.size(); ++i) {
      const Factor& factor = factors_[i];
      const Tensor gradient = shard_.OverChips("v.fadd", sums[1 + i], factor.split.parts);
      const Tensor kept_mean = kMeanDecay * factor.mean;
      const Tensor mean = kept_mean + (1 - kMeanDecay) * gradient;
      const Tensor kept_square = kSquareDecay * factor.rms * factor.rms;
      const Tensor rms = Apply("v.sqrt", kept_square + (1 - kSquareDecay) * gradient * gradient);
      const Tensor spread = rms * Broadcast(rms_scale, rms.shape()) + kAdamEpsilon;
      const Tensor value = factor.value - Broadcast(rate, rms.shape()) * mean / spread;
      shard_.Result("new.lora." + FullName(factor), value, factor.split);
      shard_.Result("new.adam.mean." + FullName(factor), mean, factor.split);
      shard_.Result("new.adam.rms." + FullName(factor), rms, factor.split);
    }
  }

  const Job& job_;
  Shard& shard_;
  std::vector<Factor> factors_;
};

}  // namespace

void WriteLoraStep(const Job& job) { LoraStep(job).Write(); }

}  // namespace tpuvp::compiler::transformer
