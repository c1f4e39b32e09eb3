// The tokens of each expert are taken a block at a time, in a loop whose length is data. A block's
// rows are gathered, pass the expert's MLP, and are stored in order. Then each token gathers the
// rows that it gave rise to. With an all-to-all, a row for each choice first travels to the chip
// of its expert.

#include "firmware/compiler/frontends/transformer/network/experts/experts.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/layout.h"
#include "firmware/compiler/frontends/transformer/network/experts/bins.h"
#include "firmware/compiler/frontends/transformer/network/operations.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler::transformer {
namespace {

// A block with room to spare multiplies rows that hold no token.
constexpr int64_t kMaxUnevenBlockRows = 512;
// In training a block also adds to the f32 gradients, which this many times the rows hide.
constexpr int64_t kTrainingBlockFactor = 16;
// The last block of an expert is half empty, so a large one has at least this many.
constexpr int64_t kUnevenBlocks = 4;

// Equal counts fill their blocks. Others get room for their spread, since a second block reads the
// weights a second time.
int64_t BlockRows(Shard& shard, int64_t tokens) {
  const int64_t factor = shard.workload().trains() ? kTrainingBlockFactor : 1;
  const int64_t most = factor * shard.builder().limits().expert_rows;
  const Experts& experts = shard.model().experts;
  const int64_t mean = CeilDiv(tokens * experts.per_token, experts.count);
  if (shard.workload().routing == Routing::kStated && shard.workload().skew == 0) {
    return CeilDiv(mean, CeilDiv(mean, most));
  }
  const auto roomy = static_cast<int64_t>(mean + 3 * std::sqrt(mean));
  const int64_t most_uneven = std::clamp(RoundUp(mean / kUnevenBlocks, kMaxUnevenBlockRows),
                                         kMaxUnevenBlockRows, factor * kMaxUnevenBlockRows);
  return std::min({tokens, RoundUp(roomy, 8), most, most_uneven});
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
  // The route's choices are among those of so many tokens.
  Dispatch(Shard& shard, const LayerPlace& layer, const Route& route, int64_t tokens)
      : builder_(&shard.builder()), rows_(BlockRows(shard, tokens)) {
    const Experts& experts = shard.model().experts;
    const Axis axis = shard.plan().expert_axis();
    const int64_t own = experts.count / axis.size;
    const Bins bins(route.choices - Broadcast(shard.PlaceOn(axis) * own, route.choices.shape()),
                    own);
    // A timing-only run knows what this region gives the scalar core, though not the other's rows.
    shard.Enter("blocks", "routing");
    const int64_t most_rows = std::min(experts.per_token, own) * tokens;
    most_blocks_ = std::min(
        {most_rows, (most_rows + own * (rows_ - 1)) / rows_, own * CeilDiv(tokens, rows_)});
    const Tensor first_blocks = PlanBlocks(shard.workload().routing == Routing::kStated
                                               ? OwnStatedCounts(shard, layer, tokens)
                                               : bins.sizes());
    if (shard.workload().routing == Routing::kStated) {
      FixBlockCount(StatedCounts(shard, layer.kind, tokens), own);
    }
    shard.Enter("dispatch", "routing");
    const Tensor rows = bins.RowsFrom(first_blocks * rows_);
    lists_ = ListedByRow(rows, most_blocks_ * rows_, {route.scores.value()});
    slots_ = rows + 1;
  }

  // For all blocks' rows, after a first row of zeros. A gather may load those of no block too.
  Tensor NewRows(const TensorType& row) const {
    return Full(*builder_, {row.element, Concatenated({1 + most_blocks_ * rows_}, row.shape)}, 0);
  }

  // i32[choice, token]: a row of NewRows, the first for the experts of other chips.
  const Tensor& slots() const { return slots_; }

  Tensors ForEachBlock(Shard& shard, const Tensors& starts,
                       const std::function<void(const ExpertBlock&, Tensors&)>& body) const {
    return Repeat(block_count_, starts, [&](const Tensor& index, Tensors carries) {
      shard.Enter("dispatch", "routing");
      const auto own = [&](const Tensor& list) {
        return Pick(SplitDimension(list, 0, most_blocks_), 0, At(index));
      };
      body({At(Pick(experts_, 0, At(index))), own(lists_[0]), own(lists_[1]), index}, carries);
      return carries;
    });
  }

 private:
  static Tensor OwnStatedCounts(Shard& shard, const LayerPlace& layer, int64_t tokens) {
    const Plan& plan = shard.plan();
    const int64_t places = shard.model().kinds[layer.kind].stack.size() / plan.pipeline;
    const Tensor table =
        Table(shard.builder(),
              {plan.pipeline, places, plan.expert, shard.model().experts.count / plan.expert},
              StatedCounts(shard, layer.kind, tokens));
    return Pick(layer.Read(Pick(table, 0, At(shard.PlaceOn(plan.stage_axis())))), 0,
                At(shard.PlaceOn(plan.expert_axis())));
  }

  // If all layers and chips have as many blocks, no data steers the loop, and --fast can skip it.
  void FixBlockCount(const std::vector<int32_t>& counts, int64_t own) {
    std::vector<int64_t> blocks(counts.size() / own);
    for (size_t i = 0; i < counts.size(); ++i) blocks[i / own] += CeilDiv(counts[i], rows_);
    if (!std::equal(blocks.begin() + 1, blocks.end(), blocks.begin())) return;
    block_count_ = Full(*builder_, {ElementType::kI32, {}}, std::min(blocks[0], most_blocks_));
  }

  // Gives each expert's first block.
  Tensor PlanBlocks(const Tensor& counts) {
    const int64_t own = counts.size(0);
    const Tensor blocks = Barrier(Quotient(counts + (rows_ - 1), rows_));
    const Shape square = {own, own};
    const Tensor is_earlier = Iota(*builder_, square, 1) < Iota(*builder_, square, 0);
    const Tensor firsts = Barrier(RowSum(Select(is_earlier, Broadcast(blocks, square, {1}), 0)));
    const Shape shape = {most_blocks_, own};
    const Tensor is_over = Broadcast(firsts + blocks, shape, {1}) <= Iota(*builder_, shape, 0);
    experts_ = Barrier(Minimum(RowSum(Convert(is_over, ElementType::kI32)), own - 1));
    block_count_ = Minimum(RowSum(blocks), most_blocks_);
    return firsts;
  }

  GraphBuilder* builder_;
  int64_t rows_;
  int64_t most_blocks_ = 0;
  // Each block's expert.
  Tensor experts_;
  Tensor block_count_;
  // The token and the score of each row of each block.
  Tensors lists_;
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

// Of x, the scores, and each weight that is named.
Tensors ExpertGradients(Shard& shard, const Dispatch& dispatch, const ExpertWeights& weights,
                        const std::vector<std::string>& trained, const Tensor& x,
                        const Tensor& given) {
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
  sums[0] = SumOfRowsAt(sums[0], dispatch.slots());
  sums[1] = RowsAt(sums[1], dispatch.slots());
  return sums;
}

// The route's choices are among those of so many tokens.
Traced OwnExperts(Shard& shard, WeightReader& weights, const Traced& x, const Route& route,
                  int64_t tokens) {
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
  const Dispatch dispatch(shard, weights.layer(), route, tokens);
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
  return shard.Trace(SumOfRowsAt(outputs, dispatch.slots()), operands,
                     [=, &shard](const Tensor& given) {
                       return ExpertGradients(shard, dispatch, all, trained, rows, Barrier(given));
                     });
}

// The rows that a chip with so many tokens sends to each other one. A router may send all to one.
int64_t RowsForEachChip(const Shard& shard, int kind, int64_t tokens) {
  const int64_t chips = shard.plan().expert;
  const int64_t own = shard.model().experts.count / chips;
  if (shard.workload().routing == Routing::kRouter)
    return tokens * std::min(shard.model().experts.per_token, own);
  const std::vector<int32_t> counts = StatedCounts(shard, kind, tokens * chips);
  int64_t most = 0;
  for (auto first = counts.begin(); first != counts.end(); first += own)
    most = std::max(most, std::accumulate(first, first + own, int64_t{0}));
  return CeilDiv(most, chips);
}

Traced Swapped(Shard& shard, const Traced& parts) {
  const Axis chips = shard.plan().expert_axis();
  return shard.Trace(
      shard.SwapParts(parts.value(), chips), {parts},
      [&shard, chips](const Tensor& given) { return Tensors{shard.SwapParts(given, chips)}; });
}

Traced ExpertsOfAllChips(Shard& shard, WeightReader& weights, const Traced& x, const Route& route) {
  const Axis chips = shard.plan().expert_axis();
  const int64_t tokens = x.value().size(0);
  const int64_t part = RowsForEachChip(shard, weights.layer().kind, tokens);
  const Shape arrivals = {1, chips.size * part};
  shard.Enter("send", "routing");
  const Tensor rows =
      Bins(Quotient(route.choices, shard.model().experts.count / chips.size), chips.size)
          .RowsFrom(Iota(shard.builder(), {chips.size}, 0) * part);
  const Tensors lists = ListedByRow(rows, arrivals[1], {route.choices + 1, route.scores.value()});
  const Traced scores = shard.Trace(lists[2], {route.scores}, [rows](const Tensor& given) {
    return Tensors{RowsAt(given, rows)};
  });
  const Route arrived{Reshape(shard.SwapParts(lists[1], chips) - 1, arrivals),
                      Reshaped(shard, Swapped(shard, scores), arrivals)};
  const Traced inputs = shard.Trace(RowsAt(x.value(), lists[0]), {x}, [rows](const Tensor& given) {
    return Tensors{SumOfRowsAt(given, rows)};
  });
  const Traced outputs =
      OwnExperts(shard, weights, Swapped(shard, inputs), arrived, tokens * chips.size);
  shard.Enter("return", "routing");
  const Traced returned = Swapped(shard, outputs);
  return shard.Trace(SumOfRowsAt(returned.value(), rows), {returned},
                     [lists](const Tensor& given) { return Tensors{RowsAt(given, lists[0])}; });
}

}  // namespace

Traced RoutedExperts(Shard& shard, WeightReader& weights, const Traced& x, const Route& route) {
  return shard.plan().all_to_all ? ExpertsOfAllChips(shard, weights, x, route)
                                 : OwnExperts(shard, weights, x, route, x.value().size(0));
}

}  // namespace tpuvp::compiler::transformer
