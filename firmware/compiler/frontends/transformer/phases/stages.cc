#include "firmware/compiler/frontends/transformer/phases/stages.h"

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/layout.h"
#include "firmware/compiler/frontends/transformer/network/operations.h"

namespace tpuvp::compiler::transformer {
namespace {

// Takes a microbatch through this chip's layers.
using Stage = std::function<Tensors(const Tensor& microbatch, const Tensors&)>;

Tensors InTurn(int64_t count, const Tensors& starts, const Stage& stage) {
  return Repeat(count, starts, [&](const Tensor& microbatch, Tensors carries) {
    const Tensor all = carries[0];
    carries[0] = Pick(all, 0, At(microbatch));
    carries = stage(microbatch, carries);
    carries[0] = WriteAt(all, At(microbatch), carries[0]);
    return carries;
  });
}

Tensors InPipeline(Shard& shard, Order order, int64_t count, Tensors starts, const Stage& stage) {
  const Axis stages = shard.plan().stage_axis();
  const Tensor inputs = starts[0];
  const auto enter = [&] {
    shard.SetScope("");
    shard.Enter("stages", "pipeline");
  };
  enter();
  const Tensor place =
      order == Order::kForward ? shard.PlaceOn(stages) : stages.size - 1 - shard.PlaceOn(stages);
  starts[0] = FullLike(Pick(inputs, 0, {0}), 0);
  starts.push_back(FullLike(inputs, 0));
  Tensors ends = Repeat(count + stages.size - 1, starts, [&](const Tensor& tick, Tensors carries) {
    const Tensor microbatch = Clamp(0, tick - place, count - 1);
    const Tensor outputs = carries.back();
    carries.pop_back();
    carries[0] = Select(Broadcast(place == 0, carries[0].shape()), Pick(inputs, 0, At(microbatch)),
                        carries[0]);
    // A loop of no turns or one keeps its carries in place, where a branch would copy them.
    const Tensor has_work = Convert(IsBelow(tick - place, count), ElementType::kI32);
    carries = Repeat(has_work, carries, [&](const Tensor& /*turn*/, const Tensors& own) {
      return stage(microbatch, own);
    });
    enter();
    carries.push_back(WriteAt(outputs, At(microbatch), carries[0]));
    carries[0] = shard.SendToStage(carries[0], order == Order::kForward ? 1 : -1);
    return carries;
  });
  const Tensor is_last = Broadcast(place == stages.size - 1, inputs.shape());
  ends[0] = shard.AllReduce("v.fadd", Select(is_last, ends.back(), 0), stages);
  ends.pop_back();
  return ends;
}

}  // namespace

Tensors ThroughLayers(Shard& shard, Order order, int64_t count, Tensors carries,
                      const MicrobatchStep& step) {
  const Description& model = shard.model();
  const int64_t stages = shard.plan().pipeline;
  const Stage stage = [&](const Tensor& microbatch, const Tensors& starts) {
    const LayerStep own_step = [&](const LayerPlace& layer, Tensors& own) {
      step(microbatch, layer, own);
    };
    if (model.HasLikeStages()) return ForEachLayer(model.stages[0], order, starts, own_step);
    return ForEachLayerOf(model.stages, shard.PlaceOn(shard.plan().stage_axis()), order, starts,
                          own_step);
  };
  if (count == 1 && stages == 1) {
    carries = stage(Full(shard.builder(), {ElementType::kI32, {}}, 0), carries);
  } else {
    carries[0] = SplitDimension(carries[0], 0, count);
    carries = stages == 1 ? InTurn(count, carries, stage)
                          : InPipeline(shard, order, count, carries, stage);
    carries[0] = MergeDimensions(carries[0], 0);
  }
  shard.SetScope("");
  return carries;
}

}  // namespace tpuvp::compiler::transformer
