#include "firmware/compiler/frontends/tensor/contraction.h"

#include <algorithm>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/complex_numbers.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/reduction.h"

namespace tpuvp::compiler {
namespace {

using E = ElementType;

// The MXUs take about as long to change a matrix as the vector unit to multiply this many rows.
constexpr int64_t kThinMatrixRows = 32;

// Many products of a vector and a thin matrix, as in a weighted sum of a token's experts.
bool IsBatchOfThinProducts(const Tensor& lhs, const Tensor& rhs, const op::Dot& dot) {
  const int64_t batch = ElementCount(SizesOf(lhs.shape(), dot.lhs_batch));
  const int64_t depth = ElementCount(SizesOf(lhs.shape(), dot.lhs_contracting));
  const int64_t rows = ElementCount(lhs.shape()) / (batch * depth);
  const int64_t columns = ElementCount(rhs.shape()) / (batch * depth);
  return batch > 1 && std::min(rows, columns) == 1 &&
         std::min(depth, rows * columns) <= kThinMatrixRows;
}

// As the MXUs would take it, so that a result does not depend on the unit.
Tensor RoundedFactor(const Tensor& x, int f32_passes) {
  return IsFloat(x.element()) && f32_passes == 1 ? Convert(x, E::kBf16) : x;
}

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
                      SliceAlong(factors.rhs, dot.rhs_contracting[longest], start, count),
                      /*on_mxu=*/true, factors.exact_depth},
                     dot, shape);
  };
  int64_t cut = 1;
  while (2 * cut < depths[longest]) cut *= 2;
  const Tensor first = piece(0, cut);
  return first + piece(cut, depths[longest] - cut);
}

// a * b in f32, i32 or a 64-bit integer, by instructions that count one MAC for each element.
Tensor CountedProducts(const Tensor& a, const Tensor& b) {
  if (a.wide()) return {a.element(), CountedProducts(a.low(), b.low()), (a * b).high()};
  return Lane(IsFloat(a.element()) ? "v.fmul.mac" : "v.mul.mac", a.element(), {a, b});
}

}  // namespace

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
  if (on_mxu && !dot.is_convolution && IsBatchOfThinProducts(lhs, rhs, dot)) {
    return Contract(
        {RoundedFactor(lhs, dot.f32_passes), RoundedFactor(rhs, dot.f32_passes), /*on_mxu=*/false},
        dot, result);
  }
  if (on_mxu) {
    const E element = IsFloat(result) ? result : sum;
    return Convert({builder, builder.Add(dot, PartsOf({lhs, rhs}), {element, shape})}, result);
  }
  const Shape whole = Concatenated(shape, SizesOf(lhs.shape(), dot.lhs_contracting));
  const Dimensions summed = Range(shape.size(), whole.size());
  const auto spread = [&](const Tensor& x, const Dimensions& order, const Dimensions& places) {
    return Convert(Broadcast(Transpose(x, order), whole, Concatenated(places, summed)), sum);
  };
  const Tensor products = CountedProducts(
      spread(lhs, Concatenated(lhs_outer, dot.lhs_contracting), Range(0, lhs_outer.size())),
      spread(rhs, Concatenated(Concatenated(dot.rhs_batch, columns), dot.rhs_contracting),
             Concatenated(Range(0, dot.rhs_batch.size()), Range(lhs_outer.size(), shape.size()))));
  return Convert(summed.empty() ? products : Sum(products, summed), result);
}

Tensor DotGeneral(const Tensor& lhs, const Tensor& rhs, const op::Dot& dot, ElementType result) {
  if (IsComplex(lhs.element()) || IsComplex(rhs.element()) || IsComplex(result)) {
    const auto of_parts = [&](const Tensor& a, const Tensor& b) {
      return DotGeneral(a, b, dot, E::kF32);
    };
    return Convert(Bilinear(lhs, rhs, of_parts), result);
  }
  const bool sums = !dot.lhs_contracting.empty();
  return Contract(ChooseFactors(lhs, rhs, result, dot.f32_passes, sums), dot, result);
}

}  // namespace tpuvp::compiler
