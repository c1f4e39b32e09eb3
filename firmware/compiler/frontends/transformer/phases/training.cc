// A training step. It takes its sequences in rounds: of one microbatch, or of all in a pipeline.
// The forward pass keeps each layer's input and what `remat` names, and the backward pass computes
// the rest of the layer again.

#include <algorithm>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/layout.h"
#include "firmware/compiler/frontends/transformer/network/operations.h"
#include "firmware/compiler/frontends/transformer/network/vocabulary.h"
#include "firmware/compiler/frontends/transformer/phases/loss.h"
#include "firmware/compiler/frontends/transformer/phases/memory.h"
#include "firmware/compiler/frontends/transformer/phases/optimiser.h"
#include "firmware/compiler/frontends/transformer/phases/phases.h"
#include "firmware/compiler/frontends/transformer/phases/stages.h"

namespace tpuvp::compiler::transformer {
namespace {

class TrainingStep {
 public:
  explicit TrainingStep(const Job& job)
      : job_(job),
        shard_(job.shard),
        workload_(shard_.workload()),
        targets_(shard_.Tokens("targets", {workload_.batch, workload_.tokens})),
        optimiser_(shard_, job.parameters),
        trained_(optimiser_.trained()),
        kept_(KeptRowsOf(shard_.model(), workload_)),
        in_flight_(workload_.plan.pipeline > 1 ? workload_.microbatch_count() : 1),
        accumulates_(workload_.microbatch_count() > 1) {}

  void Write() {
    // The loss, then each gradient.
    shard_.Enter("gradients", "optimiser");
    Tensors sums = {Full(shard_.builder(), {ElementType::kF32, {}}, 0)};
    for (const Parameter* parameter : trained_) {
      const Tensor& value = parameter->value;
      sums.push_back(accumulates_ ? FullLike(value, 0) : shard_.NewStack(value.type()));
    }
    const int64_t rounds = workload_.microbatch_count() / in_flight_;
    const Shape shape = {rounds, ElementCount(targets_.shape()) / rounds};
    sums = Repeat(rounds, sums, [&](const Tensor& round, const Tensors& before) {
      return AddRound(Pick(Reshape(job_.tokens, shape), 0, At(round)),
                      Pick(Reshape(targets_, shape), 0, At(round)), before);
    });
    shard_.SetPass("");
    shard_.Enter("gradients", "optimiser");
    shard_.Result("loss", shard_.AllReduce("v.fadd", sums[0], workload_.plan.batch_axis()));
    Tensors gradients;
    for (size_t i = 0; i < trained_.size(); ++i) {
      gradients.push_back(IsSummedAtOnce(*trained_[i]) ? sums[1 + i]
                                                       : SumOverCopies(*trained_[i], sums[1 + i]));
    }
    optimiser_.Step(gradients);
  }

 private:
  // A large gradient that is final travels while the layers below are computed.
  bool IsSummedAtOnce(const Parameter& parameter) const {
    return !accumulates_ && parameter.weight.role == Weight::Role::kMatrix;
  }

  // Over the chips that store the same part of a weight, and did different work with it.
  Tensor SumOverCopies(const Parameter& parameter, const Tensor& gradient) {
    const Plan& plan = workload_.plan;
    Axis copies{1, parameter.weight.works_apart ? plan.layer_axis().size : 1};
    for (const Cut& cut : parameter.weight.cuts) {
      if (cut.axis.stride < plan.layer_axis().size)
        copies.size = std::max<int64_t>(copies.size / cut.axis.size, 1);
    }
    const Axis shards =
        parameter.fsdp_cut ? plan.data_axis() : plan.users_axis(parameter.weight.of_experts());
    if (copies.size * shards.size == 1) return gradient;
    const bool is_large = parameter.weight.role == Weight::Role::kMatrix ||
                          parameter.weight.role == Weight::Role::kTable;
    const Tensor sent = is_large ? Convert(gradient, shard_.element()) : gradient;
    return F32(shard_.AllReduce("v.fadd", shard_.AllReduce("v.fadd", sent, copies), shards));
  }

  // `gradient` is of the weight as it was gathered. `layer` is null for an outer one.
  void AddGradient(const Parameter& parameter, const LayerPlace* layer, Tensor gradient,
                   Tensor& sum) {
    shard_.Enter("gradients",
                 parameter.weight.role == Weight::Role::kFactor ? "lora" : "optimiser");
    if (parameter.fsdp_cut)
      gradient =
          F32(shard_.SumAndScatter(Convert(gradient, shard_.element()), *parameter.fsdp_cut));
    if (IsSummedAtOnce(parameter)) gradient = SumOverCopies(parameter, gradient);
    if (accumulates_) {
      sum = AddAt(sum, layer ? std::optional(layer->position) : std::nullopt, gradient);
    } else {
      sum = layer ? layer->Write(sum, gradient) : gradient;
    }
  }

  // An index into kept_.
  std::optional<size_t> FindKept(int kind, const std::string& matrix) const {
    for (size_t i = 0; i < kept_.size(); ++i) {
      if (kept_[i].kind == kind && kept_[i].matrix == matrix) return i;
    }
    return std::nullopt;
  }

  // Gives the last layer's rows, then for each of kept_ a [microbatch, layer, row, element].
  Tensors Forward(const Tensor& rows) {
    Tensors starts = {rows};
    for (const KeptRows& kept : kept_) {
      const int64_t layers = shard_.model().kinds[kept.kind].stack.size() / workload_.plan.pipeline;
      starts.push_back(Undefined(
          shard_.builder(),
          {shard_.element(), {in_flight_, layers, rows.size(0) / in_flight_, kept.width}}));
    }
    const auto step = [&](const Tensor& microbatch, const LayerPlace& layer, Tensors& carries) {
      LayerHooks hooks;
      hooks.keep = [&](const std::string& matrix, const Traced& output) {
        const std::optional<size_t> index = FindKept(layer.kind, matrix);
        if (!index) return output;
        const Traced stored = Stored(shard_, output);
        shard_.Enter("checkpoint", "elementwise");
        carries[1 + *index] =
            Update(carries[1 + *index], stored.value(),
                   Concatenated({At(microbatch), layer.position}, SamePositions(2)));
        return stored;
      };
      WeightReader weights(shard_, job_.parameters, layer);
      const Traced input = hooks.keep("", Traced(carries[0]));
      carries[0] = WriteLayer(shard_, weights, job_.places[layer.kind], input, hooks).value();
    };
    return ThroughLayers(shard_, Order::kForward, in_flight_, starts, step);
  }

  // The carries are the gradient of the layer's output, then those of the layers' weights.
  void Backward(const Tensors& saved, const std::vector<const Parameter*>& parameters,
                const Tensor& microbatch, const LayerPlace& layer, Tensors& carries) {
    const auto saved_rows = [&](size_t index) {
      return layer.Read(Pick(saved[1 + index], 0, At(microbatch)));
    };
    LayerHooks hooks;
    hooks.keep = [&](const std::string& matrix, const Traced& output) {
      const std::optional<size_t> index = FindKept(layer.kind, matrix);
      if (!index) return output;
      return shard_.Trace(saved_rows(*index), {output},
                          [](const Tensor& given) { return Tensors{given}; });
    };
    shard_.SetPass("recompute/");
    WeightReader weights(shard_, job_.parameters, layer);
    std::vector<Traced> inputs = {Traced(saved_rows(*FindKept(layer.kind, "")))};
    const Traced output = WriteLayer(shard_, weights, job_.places[layer.kind], inputs[0], hooks);
    std::vector<size_t> own;
    // Last first, which is the order in which their gradients are ready to be sent.
    for (size_t i = parameters.size(); i-- > 0;) {
      if (parameters[i]->kind != layer.kind) continue;
      inputs.push_back(weights.Get(parameters[i]->weight.name));
      own.push_back(i);
    }
    shard_.SetPass("backward/");
    const Tensors gradients = output.GradientsOf(inputs, carries[0]);
    carries[0] = gradients[0];
    for (size_t i = 0; i < own.size(); ++i)
      AddGradient(*parameters[own[i]], &layer, gradients[1 + i], carries[1 + own[i]]);
  }

  // Gives the gradient of the first layer's input.
  Tensor BackwardThroughLayers(const Tensors& saved, const Tensor& of_rows, Tensors& sums) {
    std::vector<const Parameter*> parameters;
    Tensors carries = {of_rows};
    for (size_t i = 0; i < trained_.size(); ++i) {
      if (trained_[i]->kind == kOuter) continue;
      parameters.push_back(trained_[i]);
      carries.push_back(sums[1 + i]);
    }
    carries = ThroughLayers(shard_, Order::kBackward, in_flight_, carries,
                            [&](const Tensor& microbatch, const LayerPlace& layer, Tensors& own) {
                              Backward(saved, parameters, microbatch, layer, own);
                            });
    for (size_t i = 0, next = 1; i < trained_.size(); ++i) {
      if (trained_[i]->kind != kOuter) sums[1 + i] = carries[next++];
    }
    return carries[0];
  }

  void AddOuterGradient(const std::string& name, const Tensor& gradient, Tensors& sums) {
    const auto found =
        std::find(trained_.begin(), trained_.end(), job_.parameters.Find(kOuter, name));
    AddGradient(**found, nullptr, gradient, sums[1 + (found - trained_.begin())]);
  }

  Tensors AddRound(const Tensor& tokens, const Tensor& targets, Tensors sums) {
    shard_.SetPass("forward/");
    shard_.Enter("embedding", "embedding");
    WeightReader outer(shard_, job_.parameters);
    const Tensor embedding = outer.Get("embedding").value();
    const Tensors saved = Forward(Embed(shard_, embedding, tokens));
    shard_.Enter("logits", "projection");
    const Tensor gains = outer.Get("final_norm").value();
    const Loss loss =
        LossOf(shard_, saved[0], targets, gains, outer.Get(job_.output_table()).value());
    sums[0] = sums[0] + loss.value;
    const bool trains_all = workload_.phase == Phase::kTrain;
    const bool is_tied = shard_.model().tied_embeddings;
    if (trains_all) AddOuterGradient("final_norm", loss.of_gains, sums);
    if (trains_all && !is_tied) AddOuterGradient("output", loss.of_table, sums);
    const Tensor of_rows = BackwardThroughLayers(saved, loss.of_rows, sums);
    if (!trains_all) return sums;
    shard_.Enter("embedding", "embedding");
    const Tensor start =
        is_tied ? loss.of_table : Full(shard_.builder(), {ElementType::kF32, embedding.shape()}, 0);
    AddOuterGradient("embedding", AddEmbeddingGradient(shard_, start, tokens, of_rows), sums);
    return sums;
  }

  const Job& job_;
  Shard& shard_;
  const Workload& workload_;
  Tensor targets_;
  Optimiser optimiser_;
  const std::vector<const Parameter*>& trained_;
  std::vector<KeptRows> kept_;
  // The microbatches of a round.
  int64_t in_flight_;
  bool accumulates_;
};

}  // namespace

void WriteTrainingStep(const Job& job) { TrainingStep(job).Write(); }

}  // namespace tpuvp::compiler::transformer
