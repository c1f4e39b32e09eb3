#include "firmware/compiler/frontends/tensor/convolution.h"

#include <algorithm>

#include "firmware/compiler/frontends/tensor/contraction.h"

namespace tpuvp::compiler {
namespace {

// [group, batch, places..., taps..., feature], from [batch, spatial..., feature].
Tensor Patches(const Tensor& input, const Tensor& kernel, const Convolution& convolution) {
  const int spatial = convolution.windows.size();
  std::vector<Window> windows(input.rank());
  for (int i = 0; i < spatial; ++i) {
    Window& window = windows[convolution.input[i + 1]] = convolution.windows[i];
    window.size = kernel.size(convolution.kernel[i]);
  }
  const Tensor zero = Full(input.builder(), {input.element(), {}}, 0);
  const Tensor slid = SlideWindows(PadForWindows(input, zero, windows), windows);

  Dimensions order(convolution.input.begin(), convolution.input.end() - 1);
  for (int i = 0; i < spatial; ++i) order.push_back(input.rank() + convolution.input[i + 1]);
  order.push_back(convolution.input.back());
  const Shape shape = SizesOf(slid.shape(), order);
  const Tensor patches =
      Reshape(Transpose(slid, Concatenated(order, OtherDimensions(slid.rank(), order))), shape);
  if (convolution.batch_groups != 1) return SplitDimension(patches, 0, convolution.batch_groups);
  const int group = patches.rank() - 1;
  return Transpose(SplitDimension(patches, group, convolution.feature_groups),
                   Concatenated({group}, OtherDimensions(group + 2, {group})));
}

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
  Factors factors = ChooseFactors(input, kernel, result, convolution.f32_passes, !depthwise);
  factors.lhs = Patches(factors.lhs, kernel, convolution);
  // [taps..., input feature, group, output feature]
  factors.rhs = SplitDimension(Transpose(factors.rhs, convolution.kernel), rank - 1, groups);
  const op::Dot dot{
      {0}, {rank - 1}, Range(rank, 2 * rank - 1), Range(0, rank - 1), convolution.f32_passes};
  const Tensor grouped = Contract(factors, dot, result);
  const Tensor by_feature = Transpose(grouped, Concatenated(Range(1, rank), {0, rank}));
  return MoveDimensions(MergeDimensions(by_feature, rank - 1), convolution.output);
}

}  // namespace tpuvp::compiler
