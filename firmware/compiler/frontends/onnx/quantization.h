#pragma once

#include "firmware/compiler/frontends/onnx/rules.h"

// What matmuls and convolutions share with QuantizeLinear and DequantizeLinear.

namespace tpuvp::compiler::onnx {

// An f32 as the nearest finite value of an integer type of at most 16 bits, or of an fp8 type.
Tensor Saturated(const Tensor& x, ElementType element);

// Which of a call's inputs describe a quantised tensor. Any may be absent.
struct QuantizedInputs {
  std::optional<size_t> scale;
  size_t zero_point;
  // The one that a list of scales or zero points runs along.
  int axis;
};
Quantized QuantizedOf(const Call& call, const Tensor& values, const QuantizedInputs& inputs);
// To the scale and the zero point of the given inputs, which are single numbers.
Tensor Requantized(const Call& call, const Tensor& x, size_t scale, size_t zero_point);

// A tensor that stays known as dequantised.
Binding Transposed(const Binding& x, const Dimensions& order);

// Whether a sum along these dimensions can be of the integers themselves, and scaled afterwards.
bool SumsAsIntegers(const Quantized* x, const Dimensions& summed);
// The f32 that an i32 sum of products stands for.
Tensor Rescaled(const Tensor& sums, const Tensor& lhs_scale, const Tensor& rhs_scale);

}  // namespace tpuvp::compiler::onnx
