#include "firmware/compiler/frontends/onnx/quantization.h"

#include <algorithm>
#include <cmath>

#include "firmware/compiler/frontends/onnx/operands.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/layout.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler::onnx {
namespace {

constexpr double kLargestE4M3 = 448;
constexpr double kLargestE5M2 = 57344;

// With the rank of the tensor that it describes.
Tensor Aligned(const Tensor& parameter, int axis, int rank) {
  if (ElementCount(parameter.shape()) == 1) return Reshape(parameter, Shape(rank, 1));
  parameter.Require(parameter.rank() <= rank && axis >= 0 && axis < rank,
                    "its scale or zero point does not fit the tensor's shape");
  if (parameter.rank() == 1) return AlongAxis(parameter, axis, rank);
  return Reshape(parameter, Concatenated(Shape(rank - parameter.rank(), 1), parameter.shape()));
}

using LinearMap = std::function<Tensor(const Tensor& x, const Tensor& scale, const Tensor& zero)>;

int AxisOfScales(const Call& call) {
  return ElementCount(call[1].shape()) == 1 && !call.Flag("block_size")
             ? 0
             : call.Axis(call.Integer("axis", 1), call[0].rank());
}

// Gives each element its scale and zero point: the tensor's, its slice's or its block's.
Tensor WithScales(const Call& call, ElementType integers, const LinearMap& map) {
  Tensor x = call[0];
  const int axis = AxisOfScales(call);
  Tensor scale = Aligned(call.Real(1), axis, x.rank());
  Tensor zero =
      call.Has(2) ? Aligned(call[2], axis, x.rank()) : Full(call.builder(), {integers, {}}, 0);
  const auto apply = [&] {
    return Elementwise({x, Spread(scale, x.shape()), Spread(zero, x.shape())},
                       [&](const Tensors& y) { return map(y[0], y[1], y[2]); });
  };
  const int64_t block = call.Integer("block_size", 0);
  if (block == 0) return apply();
  const int64_t size = x.size(axis);
  const int64_t blocks = scale.size(axis);
  call.Require(block > 0 && block <= INT32_MAX && blocks == CeilDiv(size, block),
               "it needs a scale for each block");
  x = SplitDimension(PadAlong(x, ScalarOf(x, 0), axis, {0, blocks * block - size}), axis, blocks);
  scale = WithUnitAxis(scale, axis + 1);
  if (call.Has(2)) zero = WithUnitAxis(zero, axis + 1);
  return SliceAlong(MergeDimensions(apply(), axis), axis, 0, size);
}

// `steps` is an f32 that has been divided by the scale.
Tensor QuantizedSteps(const Tensor& steps, const Tensor& zero) {
  const Tensor whole = IsFloat(zero.element()) ? steps : Lane("v.round", steps.element(), {steps});
  return IsZero(zero) ? whole : whole + Convert(zero, ElementType::kF32);
}

Bindings QuantizeRule(const Call& call) {
  const int64_t named = call.Integer("output_dtype", 0);
  const ElementType element = call.Has(2)  ? call[2].element()
                              : named != 0 ? call.TypeNumbered(named)
                                           : ElementType::kU8;
  const int64_t precision = call.Integer("precision", 0);
  const ElementType divided = precision != 0 ? call.TypeNumbered(precision) : call[1].element();
  const bool saturates = !IsFloat(element) || call.Integer("saturate", 1) != 0;
  return {WithScales(call, element, [&](const Tensor& x, const Tensor& scale, const Tensor& zero) {
    const Tensor steps =
        QuantizedSteps(AsF32(Rounded(Convert(x, divided) / Convert(scale, divided))), zero);
    return saturates ? Saturated(steps, element) : Convert(steps, element);
  })};
}

Bindings DequantizeRule(const Call& call) {
  const int64_t named = call.Integer("output_dtype", 0);
  ElementType element = named != 0 ? call.TypeNumbered(named) : call[1].element();
  if (call.as_bf16() && element == ElementType::kF32) element = ElementType::kBf16;
  call.Require(IsFloat(element), "its result must be a float");
  Binding result = WithScales(
      call, call[0].element(), [&](const Tensor& x, const Tensor& scale, const Tensor& zero) {
        const Tensor real = Convert(x, ElementType::kF32);
        const Tensor steps = IsZero(zero) ? real : real - Convert(zero, ElementType::kF32);
        return Convert(steps * AsF32(scale), element);
      });
  if (!call.Flag("block_size")) {
    result.quantized =
        std::make_shared<Quantized>(QuantizedOf(call, call[0], {1, 2, AxisOfScales(call)}));
  }
  return {result};
}

Bindings DynamicQuantizeRule(const Call& call) {
  const Tensor x = AsF32(call[0]);
  const auto extreme = [&](Operator combine) {
    return Reshape(combine(ReduceKeeping(x, Range(0, x.rank()), combine, ScalarOf(x, 0)), 0), {});
  };
  const Tensor lowest = extreme(Minimum);
  const Tensor span = extreme(Maximum) - lowest;
  const Tensor scale = Select(span == 0, 1, span / UINT8_MAX);
  const Tensor zero = Saturated(Lane("v.round", x.element(), {-lowest / scale}), ElementType::kU8);
  const Tensor steps = QuantizedSteps(x / Spread(scale, x.shape()), Spread(zero, x.shape()));
  return {Saturated(steps, ElementType::kU8), scale, zero};
}

}  // namespace

Tensor Saturated(const Tensor& x, ElementType element) {
  if (IsFp8(element)) {
    const double largest = element == ElementType::kF8E4M3 ? kLargestE4M3 : kLargestE5M2;
    return Convert(Clamp(-largest, x, largest), element);
  }
  x.Require(!IsFloat(element) && element != ElementType::kI1 && BytesOf(element) <= 2,
            "it quantises only to integers of 4, 8 or 16 bits, and to float8");
  return Convert(x, element);
}

Quantized QuantizedOf(const Call& call, const Tensor& values, const QuantizedInputs& inputs) {
  const auto aligned = [&](const Tensor& parameter) {
    const Tensor result = Aligned(parameter, inputs.axis, values.rank());
    Spread(result, values.shape());  // It fails if they do not match.
    return result;
  };
  const Tensor scale = inputs.scale ? AsF32(call[*inputs.scale]) : Floats(call.builder(), {}, {1});
  const Tensor zero = call.Has(inputs.zero_point) ? call[inputs.zero_point] : ScalarOf(values, 0);
  call.Require(zero.element() == values.element(), "a zero point must have its tensor's type");
  return {values, aligned(scale), aligned(zero)};
}

Tensor Requantized(const Call& call, const Tensor& x, size_t scale, size_t zero_point) {
  return Elementwise({x, call.Scalar(scale), call.Scalar(zero_point)}, [](const Tensors& y) {
    return Saturated(QuantizedSteps(y[0] / AsF32(y[1]), y[2]), y[2].element());
  });
}

Binding Transposed(const Binding& x, const Dimensions& order) {
  Binding result = Transpose(*x.tensor, order);
  if (x.quantized) {
    const auto& [values, scale, zero_point] = *x.quantized;
    result.quantized = std::make_shared<Quantized>(
        Quantized{Transpose(values, order), Transpose(scale, order), Transpose(zero_point, order)});
  }
  return result;
}

bool SumsAsIntegers(const Quantized* x, const Dimensions& summed) {
  if (x == nullptr) return false;
  const ElementType element = x->values.element();
  const auto is_shared = [&](int i) { return x->scale.size(i) == 1 && x->zero_point.size(i) == 1; };
  return IsNarrowInteger(element) && BytesOf(element) == 1 &&
         std::all_of(summed.begin(), summed.end(), is_shared);
}

Tensor Rescaled(const Tensor& sums, const Tensor& lhs_scale, const Tensor& rhs_scale) {
  return Elementwise({sums, lhs_scale, rhs_scale}, [](const Tensors& x) {
    return Convert(x[0], ElementType::kF32) * (x[1] * x[2]);
  });
}

Rules QuantizationRules() {
  return {
      {"QuantizeLinear", 3, QuantizeRule, "axis block_size output_dtype precision saturate"},
      {"DequantizeLinear", 3, DequantizeRule, "axis block_size output_dtype"},
      {"DynamicQuantizeLinear", 1, DynamicQuantizeRule},
  };
}

}  // namespace tpuvp::compiler::onnx
