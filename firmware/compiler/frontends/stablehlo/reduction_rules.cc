// Operations that combine many elements into one: reductions, windows and batch norms.

#include "firmware/compiler/frontends/stablehlo/literals.h"
#include "firmware/compiler/frontends/stablehlo/rules.h"
#include "firmware/compiler/frontends/tensor/batch_norm.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/convolution.h"
#include "firmware/compiler/frontends/tensor/reduction.h"
#include "firmware/compiler/frontends/tensor/window_reductions.h"

namespace tpuvp::compiler::stablehlo {
namespace {

// The inputs or the initial values, in the results' types, which may be wider.
Tensors HalfOfOperands(const Call& call, int half) {
  const size_t count = call.operands().size() / 2;
  call.Require(call.operands().size() % 2 == 0, "it needs an initial value for each input");
  return call.PromotedOperands(half * count, (half + 1) * count);
}

Tensors ReduceRule(const Call& call) {
  const Tensors inputs = HalfOfOperands(call, 0);
  return Reduce(inputs, HalfOfOperands(call, 1), call.Dims("dimensions"), call.regions()[0]);
}

Tensors ReduceWindowRule(const Call& call) {
  const Tensors inputs = HalfOfOperands(call, 0);
  return ReduceWindows(inputs, HalfOfOperands(call, 1), WindowsOf(call, call[0].rank()),
                       call.regions()[0]);
}

Tensors SelectAndScatterRule(const Call& call) {
  call.Require(call.Find("window_dilations|base_dilations") == nullptr, "it takes no dilations");
  return {SelectAndScatter(call[0], call.PromotedOperands(1, 2)[0], call.PromotedOperands(2, 3)[0],
                           WindowsOf(call, call[0].rank()), call.regions()[0], call.regions()[1])};
}

BatchNorm BatchNormOf(const Call& call) {
  return {static_cast<int>(call.Integer("feature_index")),
          RealIn(call.Get("epsilon"), call.builder())};
}

Tensors BatchNormInferenceRule(const Call& call) {
  return {NormalizeBatch(call[0], call[1], call[2], {call[3], call[4]}, BatchNormOf(call))};
}

Tensors BatchNormTrainingRule(const Call& call) {
  const BatchStatistics statistics = StatisticsOfBatch(call[0], BatchNormOf(call));
  return {NormalizeBatch(call[0], call[1], call[2], statistics, BatchNormOf(call)),
          Convert(statistics.mean, call.result(1).element),
          Convert(statistics.variance, call.result(2).element)};
}

Tensors BatchNormGradRule(const Call& call) {
  return BatchNormGradients(call[0], call[1], {call[2], call[3]}, call[4], BatchNormOf(call));
}

}  // namespace

std::vector<Window> WindowsOf(const Call& call, size_t count) {
  const Shape sizes = call.Integers("window_dimensions", count, 1);
  const Shape strides = call.Integers("stride|window_strides", count, 1);
  const Shape dilations = call.Integers("rhs_dilate|rhs_dilation|window_dilations", count, 1);
  const Shape spacings = call.Integers("lhs_dilate|lhs_dilation|base_dilations", count, 1);
  const Shape edges = call.Integers("pad|padding", 2 * count, 0);
  std::vector<Window> windows;
  for (size_t i = 0; i < count; ++i) {
    windows.push_back(
        {sizes[i], strides[i], dilations[i], {edges[2 * i], edges[2 * i + 1], spacings[i] - 1}});
  }
  return windows;
}

std::vector<Rule> ReductionRules() {
  return {
      {"batch_norm_inference", 5, BatchNormInferenceRule},
      {"batch_norm_training", 3, BatchNormTrainingRule},
      {"batch_norm_grad", 5, BatchNormGradRule},
      {"reduce", AtLeast(2), ReduceRule, 1},
      {"reduce_window", AtLeast(2), ReduceWindowRule, 1},
      {"select_and_scatter", 3, SelectAndScatterRule, 2},
  };
}

}  // namespace tpuvp::compiler::stablehlo
