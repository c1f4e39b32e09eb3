#include "firmware/compiler/frontends/transformer/phases/loss.h"

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/layout.h"
#include "firmware/compiler/frontends/transformer/network/operations.h"
#include "firmware/compiler/frontends/transformer/network/vocabulary.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler::transformer {
namespace {

// Each chunk reads the table and adds to its gradient, which this many rows' matmuls hide.
constexpr int64_t kMaxLossRows = 2048;

Loss LossOfChunk(Shard& shard, const Tensor& rows, const Tensor& targets, const Tensor& gains,
                 const Tensor& table) {
  const std::vector<Traced> inputs = {Traced(rows), Traced(gains), Traced(table)};
  shard.SetPass("forward/");
  const Traced logits = Logits(shard, inputs[0], inputs[1], inputs[2]);
  shard.Enter("loss", "loss");
  const Axis words = shard.plan().vocabulary_axis();
  const double share = 1.0 / (shard.workload().batch * shard.workload().tokens);
  const Tensor wide = F32(logits.value());
  const auto powers = [&](const Tensor& shift) {
    return Apply("v.exp", wide - AlongRows(shift, wide));
  };
  const Tensor peak = Barrier(shard.AllReduce("v.fmax", RowReduce("v.fmax", wide, -3e38), words));
  const Tensor total = shard.AllReduce("v.fadd", RowSum(powers(peak)), words);
  const Tensor log_total = Barrier(peak + Apply("v.log", total));
  const Tensor own_words = WordsOf(shard, wide);
  const Tensor is_target = own_words == AlongRows(targets, wide);
  const Tensor picked = shard.AllReduce("v.fadd", RowSum(Select(is_target, wide, 0)), words);
  const Tensor value = RowSum(log_total - picked) * share;
  const Tensor chances = powers(log_total);
  const Tensor of_logits =
      Convert(Select(is_target, chances - 1, chances) * share, shard.element());
  shard.SetPass("backward/");
  const Tensors gradients = logits.GradientsOf(inputs, of_logits);
  return {value, gradients[0], gradients[1], gradients[2]};
}

}  // namespace

Loss LossOf(Shard& shard, const Tensor& rows, const Tensor& targets, const Tensor& gains,
            const Tensor& table) {
  const int64_t count = rows.size(0);
  if (count <= kMaxLossRows) return LossOfChunk(shard, rows, targets, gains, table);
  const int64_t size = CeilDiv(count, CeilDiv(count, kMaxLossRows));
  const Tensor factors = Barrier(Convert(table, shard.element()));
  const auto zeros = [&](const Shape& shape) {
    return Full(shard.builder(), {ElementType::kF32, shape}, 0);
  };
  Tensors sums = {zeros({}), Undefined(shard.builder(), rows.type())};
  const bool trains_table = shard.workload().phase == Phase::kTrain;
  if (trains_table) sums.insert(sums.end(), {zeros(gains.shape()), zeros(table.shape())});
  const auto add_chunk = [&](const Tensor& index, int64_t length, Tensors before) {
    Positions place = SamePositions(2);
    place[0].dynamic = (index * size).value();
    const Loss loss = LossOfChunk(shard, View(rows, {length, rows.size(1)}, place),
                                  View(targets, {length}, {place[0]}), gains, factors);
    before[0] = before[0] + loss.value;
    before[1] = Update(before[1], loss.of_rows, place);
    if (trains_table) {
      before[2] = loss.of_gains + before[2];
      before[3] = AddAt(before[3], {}, loss.of_table);
    }
    return before;
  };
  sums = Repeat(count / size, sums, [&](const Tensor& index, const Tensors& before) {
    return add_chunk(index, size, before);
  });
  if (const int64_t last = count / size; count % size != 0) {
    sums = add_chunk(Full(shard.builder(), {ElementType::kI32, {}}, last), count % size, sums);
  }
  sums.resize(4);
  return {sums[0], sums[1], sums[2], sums[3]};
}

}  // namespace tpuvp::compiler::transformer
