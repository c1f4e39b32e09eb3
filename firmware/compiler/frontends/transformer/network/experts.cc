// The tokens of each expert are taken a block at a time, in a loop whose length is data. A block's
// rows are gathered, pass the expert's MLP, and are stored in order. Then each token gathers the
// rows that it gave rise to.

#include "firmware/compiler/frontends/transformer/network/experts.h"

#include <algorithm>
#include <cmath>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/indexing.h"
#include "firmware/compiler/frontends/tensor/layout.h"
#include "firmware/compiler/frontends/tensor/reduction.h"
#include "firmware/compiler/frontends/transformer/network/operations.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler::transformer {
namespace {

// A block with room to spare multiplies rows that hold no token.
constexpr int64_t kMaxUnevenBlockRows = 512;

// Equal counts fill their blocks. Others get room for their spread, since a second block reads the
// weights a second time.
int64_t BlockRows(Shard& shard, int64_t tokens) {
  const int64_t most = shard.builder().limits().expert_rows;
  const Experts& experts = shard.model().experts;
  const int64_t mean = CeilDiv(tokens * experts.per_token, experts.count);
  if (shard.workload().routing == Routing::kStated && shard.workload().skew == 0) {
    return CeilDiv(mean, CeilDiv(mean, most));
  }
  const auto roomy = static_cast<int64_t>(mean + 3 * std::sqrt(mean));
  return std::min({tokens, RoundUp(roomy, 8), most, kMaxUnevenBlockRows});
}

Tensor RowsAt(const Tensor& table, const Tensor& indices) {
  Shape sizes = table.shape();
  sizes[0] = 1;
  const int rank = indices.rank();
  return Gather(table, indices, {Range(rank, rank + table.rank() - 1), {0}, {0}, {}, {}, rank},
                sizes);
}

// One turn of the loop.
struct ExpertBlock {
  Position expert;
  // For each row. A row past the expert's last has some token, and a score of 0.
  Tensor tokens;
  Tensor scores;
  Tensor index;

  Tensor WriteRows(const Tensor& all, const Tensor& rows) const {
    Positions positions = SamePositions(all.rank());
    positions[0].offset = 1;
    positions[0].dynamic = (index * rows.size(0)).value();
    return Update(all, rows, positions);
  }
};

// The blocks of this chip's experts.
class Dispatch {
 public:
  Dispatch(Shard& shard, const LayerPlace& layer, const Route& route)
      : builder_(&shard.builder()),
        tokens_(route.chosen.size(0)),
        rows_(BlockRows(shard, tokens_)) {
    const Axis axis = shard.plan().expert_axis();
    const int64_t own = route.chosen.size(1) / axis.size;
    const Tensor place = shard.PlaceOn(axis);
    const auto own_part = [&](const Tensor& all) {
      return Pick(SplitDimension(all, all.rank() - 1, axis.size), all.rank() - 1, At(place));
    };
    const Tensor zero = Full(*builder_, {ElementType::kI32, {}}, 0);
    const Tensor so_far = Scan({Convert(own_part(route.chosen), ElementType::kI32)}, {zero}, 0,
                               [](const Tensors& pair) { return Tensors{pair[0] + pair[1]}; })[0];
    so_far_ = Barrier(Transpose(so_far, {1, 0}));
    scores_ = Barrier(Transpose(own_part(route.scores.value()), {1, 0}));
    // A timing-only run knows what this region gives the scalar core, though not the other's rows.
    shard.Enter("blocks", "routing");
    const Tensor counts = shard.workload().routing == Routing::kStated
                              ? own_part(StatedCounts(shard, layer, tokens_))
                              : Pick(so_far, 0, {tokens_ - 1});
    const int64_t most_rows = std::min(route.choices.size(0), own) * tokens_;
    most_blocks_ = std::min(
        {most_rows, (most_rows + own * (rows_ - 1)) / rows_, own * CeilDiv(tokens_, rows_)});
    const Tensor first_blocks = PlanBlocks(counts);
    shard.Enter("dispatch", "routing");

    const Shape shape = Concatenated(route.choices.shape(), {own});
    const Tensor expert = Iota(*builder_, shape, 2) + Broadcast(place * own, shape);
    const Tensor row =
        Broadcast(first_blocks * rows_, shape, {2}) + Broadcast(so_far, shape, {1, 2});
    slots_ = RowSum(Select(Broadcast(route.choices, shape, {0, 1}) == expert, row, 0));
  }

  // For all blocks' rows, after a first row of zeros. A gather may load those of no block too.
  Tensor NewRows(const TensorType& row) const {
    return Full(*builder_, {row.element, Concatenated({1 + most_blocks_ * rows_}, row.shape)}, 0);
  }

  // [choice, token, ...], with zeros for the experts of other chips.
  Tensor RowsOfTokens(const Tensor& all) const { return RowsAt(all, slots_); }

  Tensors ForEachBlock(Shard& shard, const Tensors& starts,
                       const std::function<void(const ExpertBlock&, Tensors&)>& body) const {
    return RepeatAsOftenAs(block_count_, starts, [&](const Tensor& index, Tensors& carries) {
      shard.Enter("dispatch", "routing");
      const Position expert = At(Pick(experts_, 0, At(index)));
      const Shape shape = {rows_, tokens_};
      const Tensor before =
          Iota(*builder_, shape, 0) + Broadcast(Pick(rows_before_, 0, At(index)), shape);
      const Tensor so_far = Broadcast(Pick(so_far_, 0, expert), shape, {1});
      const Tensor tokens = RowSum(Convert(so_far <= before, ElementType::kI32));
      const Tensor scores = Broadcast(Pick(scores_, 0, expert), shape, {1});
      body({expert, tokens, Barrier(RowSum(Select(so_far == before + 1, scores, 0))), index},
           carries);
    });
  }

 private:
  // Gives each expert's first block.
  Tensor PlanBlocks(const Tensor& counts) {
    const int64_t own = counts.size(0);
    const Tensor blocks =
        Barrier(Lane("v.divu", ElementType::kI32, {counts + (rows_ - 1), FullLike(counts, rows_)}));
    const Shape square = {own, own};
    const Tensor is_earlier = Iota(*builder_, square, 1) < Iota(*builder_, square, 0);
    const Tensor firsts = Barrier(RowSum(Select(is_earlier, Broadcast(blocks, square, {1}), 0)));
    const Shape shape = {most_blocks_, own};
    const Tensor is_over = Broadcast(firsts + blocks, shape, {1}) <= Iota(*builder_, shape, 0);
    experts_ = Barrier(Minimum(RowSum(Convert(is_over, ElementType::kI32)), own - 1));
    const Tensor of_others = RowSum(Select(is_over, Broadcast(blocks, shape, {1}), 0));
    rows_before_ = Barrier((Iota(*builder_, {most_blocks_}, 0) - of_others) * rows_);
    block_count_ = Minimum(RowSum(blocks), most_blocks_);
    return firsts;
  }

  GraphBuilder* builder_;
  int64_t tokens_;
  int64_t rows_;
  int64_t most_blocks_ = 0;
  // [expert, token]: how many tokens up to this one chose the expert, and this one's score.
  Tensor so_far_;
  Tensor scores_;
  // [block]: its expert, and that expert's rows in earlier blocks.
  Tensor experts_;
  Tensor rows_before_;
  Tensor block_count_;
  // [choice, token]: a row of NewRows.
  Tensor slots_;
};

// By name, without "experts.".
using ExpertWeights = std::map<std::string, PackedWeight>;

ExpertWeights WeightsAt(const ExpertWeights& all, const Position& expert) {
  ExpertWeights one;
  for (const auto& [name, weight] : all) one.emplace(name, weight.At(expert));
  return one;
}

Traced ExpertMlp(Shard& shard, const ExpertWeights& weights, const Traced& rows,
                 const Traced& scores) {
  const auto project = [&](const std::string& name, const Traced& x) {
    shard.Enter("experts." + name, "projection");
    const Traced y = Product(shard, x, weights.at(name).Unpacked(shard.element()));
    const auto bias = weights.find(name + "_bias");
    if (bias == weights.end()) return y;
    // Each chip that has a part of the expert adds its share.
    return PlusRow(shard, y, bias->second.codes, name == "down" ? 1.0 / shard.plan().tensor : 1);
  };
  if (shard.model().experts.scores_inputs)
    return Mlp(shard, ScaleRows(shard, rows, scores), project);
  return ScaleRows(shard, Mlp(shard, rows, project), scores);
}

Tensor SumOverChoices(const Tensor& rows) { return Convert(Sum(F32(rows), {0}), rows.element()); }

// Of x, the scores, and each weight that is named.
Tensors ExpertGradients(Shard& shard, const Dispatch& dispatch, const ExpertWeights& weights,
                        const std::vector<std::string>& trained, const Tensor& x,
                        const Route& route, const Tensor& given) {
  Tensors sums = {dispatch.NewRows({x.element(), {x.size(1)}}),
                  dispatch.NewRows({ElementType::kF32, {}})};
  for (const std::string& name : trained) {
    sums.push_back(
        Full(shard.builder(), {ElementType::kF32, weights.at(name).codes.value().shape()}, 0));
  }
  sums = dispatch.ForEachBlock(shard, sums, [&](const ExpertBlock& block, Tensors& carries) {
    const Tensor of_rows = RowsAt(given, block.tokens);
    const ExpertWeights one = WeightsAt(weights, block.expert);
    std::vector<Traced> inputs = {Traced(RowsAt(x, block.tokens)), Traced(block.scores)};
    for (const std::string& name : trained) inputs.push_back(one.at(name).codes);
    shard.SetPass("recompute/");
    const Traced output = ExpertMlp(shard, one, inputs[0], inputs[1]);
    shard.SetPass("backward/");
    const Tensors gradients = output.GradientsOf(inputs, of_rows);
    shard.Enter("experts.gradients", "elementwise");
    for (size_t i = 0; i < carries.size(); ++i) {
      carries[i] = i < 2 ? block.WriteRows(carries[i], gradients[i])
                         : AddAt(carries[i], block.expert, gradients[i]);
    }
  });
  shard.Enter("combine", "routing");
  sums[0] = SumOverChoices(dispatch.RowsOfTokens(sums[0]));
  const Shape shape = Concatenated(route.choices.shape(), {route.chosen.size(1)});
  const Tensor is_choice =
      Broadcast(route.choices, shape, {0, 1}) == Iota(shard.builder(), shape, 2);
  sums[1] =
      Sum(Select(is_choice, Broadcast(dispatch.RowsOfTokens(sums[1]), shape, {0, 1}), 0), {0});
  return sums;
}

}  // namespace

Traced RoutedExperts(Shard& shard, WeightReader& weights, const Traced& x, const Route& route) {
  ExpertWeights all;
  std::vector<std::string> trained;
  std::vector<Traced> operands = {x, route.scores};
  for (const char* name : {"gate", "gate_bias", "up", "up_bias", "down", "down_bias"}) {
    const Parameter* parameter = weights.Find(std::string("experts.") + name);
    if (!parameter) continue;
    shard.Enter(parameter->weight.name, "projection");
    const PackedWeight& weight =
        all.emplace(name, weights.Packed(parameter->weight.name)).first->second;
    if (!parameter->trained) continue;
    trained.emplace_back(name);
    operands.push_back(weight.codes);
  }
  shard.Enter("dispatch", "routing");
  const Dispatch dispatch(shard, weights.layer(), route);
  const Tensor rows = Barrier(x.value());
  const Tensor outputs =
      dispatch.ForEachBlock(shard, {dispatch.NewRows({rows.element(), {rows.size(1)}})},
                            [&](const ExpertBlock& block, Tensors& carries) {
                              const Traced own_rows(RowsAt(rows, block.tokens));
                              const Traced output = ExpertMlp(shard, WeightsAt(all, block.expert),
                                                              own_rows, Traced(block.scores));
                              carries[0] = block.WriteRows(carries[0], output.value());
                            })[0];
  shard.Enter("combine", "routing");
  return shard.Trace(
      SumOverChoices(dispatch.RowsOfTokens(outputs)), operands, [=, &shard](const Tensor& given) {
        return ExpertGradients(shard, dispatch, all, trained, rows, route, Barrier(given));
      });
}

}  // namespace tpuvp::compiler::transformer
