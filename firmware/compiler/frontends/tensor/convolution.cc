#include "firmware/compiler/frontends/tensor/convolution.h"

#include <algorithm>
#include <utility>

#include "firmware/compiler/frontends/tensor/contraction.h"
#include "firmware/compiler/frontends/tensor/phases.h"

namespace tpuvp::compiler {
namespace {

// A convolution as one product for each choice of runs, so that no inserted zero is multiplied.
class PhaseProducts {
 public:
  PhaseProducts(const Factors& factors, const Convolution& convolution)
      : factors_(factors),
        convolution_(convolution),
        spatial_(convolution.windows.size()),
        groups_(convolution.feature_groups * convolution.batch_groups) {
    Tensor& input = factors_.lhs;
    padding_.resize(input.rank());
    for (int i = 0; i < spatial_; ++i) {
      const int dimension = convolution.input[i + 1];
      Window window = convolution.windows[i];
      window.size = factors_.rhs.size(convolution.kernel[i]);
      padding_[dimension] =
          phases_.emplace_back(PhasesOf(input, dimension, window)).PaddingOf(input.size(dimension));
    }
    batch_ = Share(input, convolution.input.front(), convolution.batch_groups);
    inputs_ = Share(input, convolution.input.back(), convolution.feature_groups);
    outputs_ = Share(factors_.rhs, convolution.kernel.back(), groups_);
    input.Require(inputs_ == factors_.rhs.size(convolution.kernel[spatial_]),
                  "the input and the kernel differ in their input features");
    input = PadForWindows(input, Full(input.builder(), {input.element(), {}}, 0), padding_);
  }

  Tensor Result(ElementType element) const {
    TensorType type{element, Shape(spatial_ + 2)};
    type.shape[convolution_.output.front()] = batch_;
    type.shape[convolution_.output.back()] = groups_ * outputs_;
    for (int i = 0; i < spatial_; ++i) type.shape[convolution_.output[i + 1]] = phases_[i].outputs;
    return AddEachRun(
        phases_, Full(factors_.lhs.builder(), type, 0),
        [this](const Tensor& result, const Runs& runs) { return AddProduct(result, runs); });
  }

 private:
  static int64_t Share(const Tensor& tensor, int dimension, int64_t groups) {
    return SplitDimension(tensor, dimension, groups).size(dimension + 1);
  }

  // [group, batch, places..., taps..., input feature]
  Tensor Patches(const Runs& runs) const {
    Shape shape = Concatenated({groups_, batch_}, SizesOf(runs, &PhaseRun::places));
    shape = Concatenated(Concatenated(shape, SizesOf(runs, &PhaseRun::taps)), {inputs_});
    Positions positions(spatial_ + 2);
    Position& batch = positions[convolution_.input.front()] = Position::Along(1);
    Position& feature = positions[convolution_.input.back()] = Position::Along(shape.size() - 1);
    if (convolution_.batch_groups > 1) batch.terms.push_back({0, batch_});
    if (convolution_.feature_groups > 1) feature.terms.push_back({0, inputs_});
    for (int i = 0; i < spatial_; ++i) {
      const int dimension = convolution_.input[i + 1];
      positions[dimension] = {
          padding_[dimension].low + runs[i].first_input,
          {{2 + i, phases_[i].input_per_place}, {2 + spatial_ + i, phases_[i].input_per_tap}},
          {}};
    }
    return View(factors_.lhs, shape, positions);
  }

  // [group, taps..., input feature, phases..., output feature]
  Tensor Weights(const Runs& runs) const {
    Shape shape = Concatenated(Concatenated({groups_}, SizesOf(runs, &PhaseRun::taps)), {inputs_});
    shape = Concatenated(Concatenated(shape, SizesOf(runs, &PhaseRun::phases)), {outputs_});
    Positions positions(spatial_ + 2);
    for (int i = 0; i < spatial_; ++i) {
      positions[convolution_.kernel[i]] = {
          runs[i].first_tap,
          {{1 + i, phases_[i].tap_step}, {2 + spatial_ + i, runs[i].tap_per_phase}},
          {}};
    }
    positions[convolution_.kernel[spatial_]] = Position::Along(1 + spatial_);
    positions[convolution_.kernel.back()] = {0, {{0, outputs_}, {2 + 2 * spatial_, 1}}, {}};
    return View(factors_.rhs, shape, positions);
  }

  Tensor AddProduct(const Tensor& result, const Runs& runs) const {
    Factors factors = factors_;
    factors.lhs = Patches(runs);
    factors.rhs = Weights(runs);
    const int last = 2 + 2 * spatial_;
    const op::Dot dot{{0},
                      {0},
                      Range(2 + spatial_, last + 1),
                      Range(1, 2 + spatial_),
                      convolution_.f32_passes,
                      /*is_convolution=*/true};
    // [group, batch, places..., phases..., output feature]
    const Tensor product = Contract(factors, dot, result.element());

    // For each dimension of the result, those of the product that run along it, major first.
    Positions positions(spatial_ + 2);
    positions[convolution_.output.front()] = Position::Along(1);
    positions[convolution_.output.back()] = {0, {{0, outputs_}, {last, 1}}, {}};
    for (int i = 0; i < spatial_; ++i) {
      positions[convolution_.output[i + 1]] = {
          runs[i].first_output, {{2 + i, phases_[i].period}, {2 + spatial_ + i, 1}}, {}};
    }
    return Interleave(result, product, positions);
  }

  Factors factors_;  // With the input padded.
  const Convolution& convolution_;
  int spatial_;
  int64_t groups_;
  // Of one group.
  int64_t batch_ = 0;
  int64_t inputs_ = 0;
  int64_t outputs_ = 0;
  std::vector<Phases> phases_;
  std::vector<Padding> padding_;
};

}  // namespace

Tensor Convolve(const Tensor& input, const Tensor& kernel, const Convolution& convolution,
                ElementType result) {
  const int spatial = convolution.windows.size();
  const int rank = spatial + 2;
  for (const Dimensions* order : {&convolution.input, &convolution.kernel, &convolution.output}) {
    input.Require(
        input.rank() == rank && kernel.rank() == rank && order->size() == static_cast<size_t>(rank),
        "the dimension numbers do not match the operands' ranks");
    RequireDimensions(input.builder(), *order, rank);
  }
  input.Require(std::min(convolution.feature_groups, convolution.batch_groups) == 1,
                "group counts must be positive, and at most one of them above 1");
  const int64_t groups = convolution.feature_groups * convolution.batch_groups;
  // Groups of one feature fill only one row or column of an MXU, so they run on the vector unit.
  const bool depthwise = groups > 1 && (kernel.size(convolution.kernel[spatial]) == 1 ||
                                        kernel.size(convolution.kernel.back()) == groups);
  return PhaseProducts(ChooseFactors(input, kernel, result, convolution.f32_passes, !depthwise),
                       convolution)
      .Result(result);
}

}  // namespace tpuvp::compiler
