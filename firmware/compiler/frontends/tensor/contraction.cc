#include "firmware/compiler/frontends/tensor/contraction.h"

#include <algorithm>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/factors.h"
#include "firmware/compiler/frontends/tensor/reduction.h"

namespace tpuvp::compiler {
namespace {

using E = ElementType;

// A product of whole numbers that are held as floats, in pieces so short that their sums are exact.
Tensor ExactSums(const Factors& factors, const op::Dot& dot, const Shape& shape) {
  const Tensor& lhs = factors.lhs;
  const Shape depths = SizesOf(lhs.shape(), dot.lhs_contracting);
  if (ElementCount(depths) <= factors.exact_depth) {
    const Value sums = lhs.builder().Add(dot, PartsOf({lhs, factors.rhs}), {E::kF32, shape});
    return Convert({lhs.builder(), sums}, E::kI32);
  }
  const size_t longest = std::max_element(depths.begin(), depths.end()) - depths.begin();
  const auto piece = [&](int64_t start, int64_t count) {
    return ExactSums({SliceAlong(lhs, dot.lhs_contracting[longest], start, count),
                      SliceAlong(factors.rhs, dot.rhs_contracting[longest], start, count), true,
                      factors.exact_depth},
                     dot, shape);
  };
  int64_t cut = 1;
  while (2 * cut < depths[longest]) cut *= 2;
  const Tensor first = piece(0, cut);
  return first + piece(cut, depths[longest] - cut);
}

Tensor Contract(const Factors& factors, const op::Dot& dot, E result) {
  const auto& [lhs, rhs, on_mxu, exact_depth] = factors;
  GraphBuilder& builder = lhs.builder();
  const Dimensions lhs_named = Concatenated(dot.lhs_batch, dot.lhs_contracting);
  const Dimensions rhs_named = Concatenated(dot.rhs_batch, dot.rhs_contracting);
  RequireDimensions(builder, lhs_named, lhs.rank());
  RequireDimensions(builder, rhs_named, rhs.rank());
  lhs.Require(dot.lhs_batch.size() == dot.rhs_batch.size() &&
                  SizesOf(lhs.shape(), lhs_named) == SizesOf(rhs.shape(), rhs_named),
              "the operands' batch or contracted sizes differ");
  const Dimensions lhs_outer = Concatenated(dot.lhs_batch, OtherDimensions(lhs.rank(), lhs_named));
  const Dimensions columns = OtherDimensions(rhs.rank(), rhs_named);
  const Shape shape = Concatenated(SizesOf(lhs.shape(), lhs_outer), SizesOf(rhs.shape(), columns));
  lhs.Require(IsCountable(shape), "the result has too many elements");
  if (lhs.empty() || rhs.empty()) return Full(builder, {result, shape}, 0);

  if (exact_depth > 0) return Convert(ExactSums(factors, dot, shape), result);
  const bool real = IsFloat(lhs.element()) || IsFloat(rhs.element()) || IsFloat(result);
  const E sum = real ? E::kF32 : IsWide(result) ? result : E::kI32;
  if (on_mxu) {
    const E element = IsFloat(result) ? result : sum;
    return Convert({builder, builder.Add(dot, PartsOf({lhs, rhs}), {element, shape})}, result);
  }
  const Shape whole = Concatenated(shape, SizesOf(lhs.shape(), dot.lhs_contracting));
  const Dimensions summed = Range(shape.size(), whole.size());
  const auto spread = [&](const Tensor& x, const Dimensions& order, const Dimensions& places) {
    return Convert(Broadcast(Transpose(x, order), whole, Concatenated(places, summed)), sum);
  };
  const Tensor products =
      spread(lhs, Concatenated(lhs_outer, dot.lhs_contracting), Range(0, lhs_outer.size())) *
      spread(rhs, Concatenated(Concatenated(dot.rhs_batch, columns), dot.rhs_contracting),
             Concatenated(Range(0, dot.rhs_batch.size()), Range(lhs_outer.size(), shape.size())));
  return Convert(summed.empty() ? products : Sum(products, summed), result);
}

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

Tensor DotGeneral(const Tensor& lhs, const Tensor& rhs, const op::Dot& dot, ElementType result) {
  const bool sums = !dot.lhs_contracting.empty();
  return Contract(ChooseFactors(lhs, rhs, result, dot.f32_passes, sums), dot, result);
}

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
