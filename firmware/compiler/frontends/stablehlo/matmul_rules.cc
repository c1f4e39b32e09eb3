// Operations that run on the MXUs.

#include <algorithm>

#include "firmware/compiler/frontends/stablehlo/literals.h"
#include "firmware/compiler/frontends/stablehlo/rules.h"
#include "firmware/compiler/frontends/stablehlo/scanner.h"
#include "firmware/compiler/frontends/tensor/complex_numbers.h"
#include "firmware/compiler/frontends/tensor/contraction.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/convolution.h"
#include "firmware/compiler/frontends/tensor/einsum.h"
#include "firmware/compiler/frontends/tensor/fourier.h"
#include "firmware/compiler/frontends/tensor/linear_algebra.h"
#include "firmware/compiler/frontends/tensor/ragged_dot.h"

namespace tpuvp::compiler::stablehlo {
namespace {

// The type that an `algorithm` multiplies an operand in; empty without one.
std::string_view PrecisionTypeOf(const Call& call, int side) {
  const Attribute* type = call.Find(side == 0 ? "lhs_precision_type" : "rhs_precision_type");
  return type != nullptr ? type->text : "";
}

int PassesFor(const Call& call, int side) {
  const std::string_view type = PrecisionTypeOf(call, side);
  const int64_t products = call.Integer("num_primitive_operations", 1);
  if (type.empty()) {
    // Only floats may be rounded to bf16.
    const bool is_long_integer =
        !IsFloat(call[side].element()) && BytesOf(call[side].element()) > 1;
    return is_long_integer && IsFloat(call.result().element) ? kFullPrecisionPasses : 1;
  }
  if (type == "bf16" || type.substr(0, 2) == "f8") {
    return products == 1 ? 1 : products == 3 ? 3 : kFullPrecisionPasses;
  }
  const bool has_11_bits = type == "f16" || type == "tf32";
  return has_11_bits && products == 1 ? 3 : kFullPrecisionPasses;
}

// The most that the operation or the chip file asks for.
int F32Passes(const Call& call) {
  int passes =
      std::max({call.builder().limits().f32_passes, PassesFor(call, 0), PassesFor(call, 1)});
  if (const Attribute* precisions = call.Find("precision|precision_config")) {
    for (const Attribute& precision : precisions->items) {
      const std::string_view name = LastWord(precision);
      call.Require(name == "DEFAULT" || name == "HIGH" || name == "HIGHEST",
                   "a precision must be DEFAULT, HIGH or HIGHEST");
      passes = std::max(passes, name == "HIGHEST" ? kFullPrecisionPasses : name == "HIGH" ? 3 : 1);
    }
  }
  return passes;
}

// An algorithm of one product rounds its operands to their precision types.
Tensor FactorOf(const Call& call, int side) {
  const Tensor& x = call[side];
  const std::string_view type = PrecisionTypeOf(call, side);
  if (type.empty() || type == "f32" || type == "f64" ||
      call.Integer("num_primitive_operations", 1) != 1)
    return x;
  if (type == "tf32") return ReducePrecision(Convert(x, ElementType::kF32), 8, 10);
  const std::optional<ElementType> element = ElementNamed(type);
  call.Require(element && IsFloat(*element), "its algorithm names a type that is not supported");
  // A single pass rounds to bf16 by itself.
  return element == ElementType::kBf16 && F32Passes(call) == 1 ? x : Convert(x, *element);
}

// The pretty form is "[0] x [1]"; the generic one has an attribute for each side.
Dimensions SideOf(const Call& call, std::string_view pretty, int side, std::string_view generic) {
  const Attribute* both = call.Find(pretty);
  if (both == nullptr) return call.Dims(generic);
  call.Require(both->kind == Attribute::Kind::kSequence && both->items.size() == 2,
               "dimensions must be written as [...] x [...]");
  return call.DimsIn(both->items[side]);
}

op::Dot DotOf(const Call& call) {
  return {SideOf(call, "batching_dims", 0, "lhs_batching_dimensions"),
          SideOf(call, "batching_dims", 1, "rhs_batching_dimensions"),
          SideOf(call, "contracting_dims", 0, "lhs_contracting_dimensions"),
          SideOf(call, "contracting_dims", 1, "rhs_contracting_dimensions"), F32Passes(call)};
}

Tensors DotGeneralRule(const Call& call) {
  const Tensor lhs = FactorOf(call, 0);
  return {DotGeneral(lhs, FactorOf(call, 1), DotOf(call), call.result().element)};
}

Tensors RaggedDotRule(const Call& call) {
  const Dimensions ragged = call.Dims("lhs_ragged_dimensions");
  const Dimensions group = call.Dims("rhs_group_dimensions");
  call.Require(ragged.size() == 1 && group.size() <= 1,
               "it needs one ragged dimension, and at most one group dimension");
  const RaggedDimensions dimensions{DotOf(call), ragged[0],
                                    group.empty() ? std::nullopt : std::optional(group[0])};
  return {RaggedDot(call[0], call[1], call[2], dimensions, call.result().element)};
}

Tensors DotRule(const Call& call) {
  const op::Dot dot{{}, {}, {call[0].rank() - 1}, {0}, F32Passes(call)};
  return {DotGeneral(call[0], call[1], dot, call.result().element)};
}

Tensors EinsumRule(const Call& call) {
  const int passes = call.operands().size() == 2 ? F32Passes(call) : 1;
  return {Einsum(call.Get("config|einsum_config").text, call.operands(), call.result().element,
                 passes)};
}

// Where each label stands in a list such as [b, 0, 1, f]; -1 if it is missing.
Dimensions PlacesOf(const Attribute& list, const std::vector<std::string>& labels) {
  Dimensions places(labels.size(), -1);
  for (size_t i = 0; i < list.items.size(); ++i) {
    const size_t label =
        std::find(labels.begin(), labels.end(), list.items[i].text) - labels.begin();
    if (label < labels.size()) places[label] = i;
  }
  return places;
}

Tensors ConvolutionRule(const Call& call) {
  const Attribute* lists = &call.Get("dim_numbers|dimension_numbers");
  if (lists->items.size() == 1) lists = &lists->items[0];
  call.Require(lists->items.size() == 3 && call[0].rank() >= 2,
               "dimension numbers must be like [b, 0, f]x[0, i, o]->[b, 0, f]");
  const int spatial = call[0].rank() - 2;
  std::vector<std::string> numbers;
  for (int i = 0; i < spatial; ++i) numbers.push_back(std::to_string(i));
  const std::vector<std::string> labels = Concatenated(Concatenated({"b"}, numbers), {"f"});
  const Convolution convolution{PlacesOf(lists->items[0], labels),
                                PlacesOf(lists->items[2], labels),
                                PlacesOf(lists->items[1], Concatenated(numbers, {"i", "o"})),
                                WindowsOf(call, spatial),
                                call.Integer("feature_group_count", 1),
                                call.Integer("batch_group_count", 1),
                                F32Passes(call)};
  const Shape reversals = call.Integers("reverse|window_reversal", spatial, 0);
  Dimensions reversed;
  for (int i = 0; i < spatial; ++i) {
    if (reversals[i] != 0) reversed.push_back(convolution.kernel[i]);
  }
  const Tensor kernel = Reverse(call[1], reversed);
  const ElementType result = call.result().element;
  if (!IsComplex(call[0].element()) && !IsComplex(kernel.element()) && !IsComplex(result)) {
    return {Convolve(call[0], kernel, convolution, result)};
  }
  const auto of_parts = [&](const Tensor& a, const Tensor& b) {
    return Convolve(a, b, convolution, ElementType::kF32);
  };
  return {Convert(Bilinear(call[0], kernel, of_parts), result)};
}

Tensors FftRule(const Call& call) {
  constexpr std::pair<std::string_view, Tensor (*)(const Tensor&, const Shape&)> kTransforms[] = {
      {"FFT", Fft}, {"IFFT", InverseFft}, {"RFFT", RealFft}, {"IRFFT", InverseRealFft}};
  for (const auto& [name, transform] : kTransforms) {
    if (name == LastWord(call.Get("type|fft_type")))
      return {transform(call[0], call.Integers("length|fft_length"))};
  }
  call.builder().Fail("its type must be FFT, IFFT, RFFT or IRFFT");
}

Triangle TriangleOf(const Call& call) {
  return call.Integer("lower", 0) != 0 ? Triangle::kLower : Triangle::kUpper;
}

Tensors TriangularSolveRule(const Call& call) {
  using System = TriangularSystem;
  const std::string_view transposition = LastWord(call.Get("transpose_a"));
  call.Require(
      transposition == "NO_TRANSPOSE" || transposition == "TRANSPOSE" || transposition == "ADJOINT",
      "transpose_a must be NO_TRANSPOSE, TRANSPOSE or ADJOINT");
  System system{TriangleOf(call)};
  if (call.Integer("left_side") == 0) system.side = System::Side::kRight;
  if (transposition == "TRANSPOSE") system.of_a = System::Operator::kTransposed;
  if (transposition == "ADJOINT") system.of_a = System::Operator::kAdjoint;
  system.has_unit_diagonal = call.Integer("unit_diagonal") != 0;
  return {TriangularSolve(call[0], call[1], system)};
}

Tensors CholeskyRule(const Call& call) { return {Cholesky(call[0], TriangleOf(call))}; }

}  // namespace

std::vector<Rule> MatmulRules() {
  return {
      {"dot_general", 2, DotGeneralRule},
      {"dot", 2, DotRule},
      {"einsum", 2, EinsumRule},
      {"unary_einsum", 1, EinsumRule},
      {"ragged_dot", 3, RaggedDotRule},
      {"convolution", 2, ConvolutionRule},
      {"fft", 1, FftRule},
      {"triangular_solve", 2, TriangularSolveRule},
      {"cholesky", 1, CholeskyRule},
  };
}

}  // namespace tpuvp::compiler::stablehlo
