#pragma once

#include <utility>

#include "firmware/compiler/frontends/tensor/tensor.h"

// 64-bit integers on 32-bit lanes. arithmetic.h and conversion.h come here for them.

namespace tpuvp::compiler::wide {

Tensor Add(const Tensor& a, const Tensor& b);
Tensor Subtract(const Tensor& a, const Tensor& b);
Tensor Multiply(const Tensor& a, const Tensor& b);
Tensor MultiplyHigh(const Tensor& a, const Tensor& b);
Tensor Divide(const Tensor& a, const Tensor& b);
Tensor Remainder(const Tensor& a, const Tensor& b);
Tensor And(const Tensor& a, const Tensor& b);
Tensor Or(const Tensor& a, const Tensor& b);
Tensor Xor(const Tensor& a, const Tensor& b);
Tensor ShiftLeft(const Tensor& a, const Tensor& b);
Tensor ShiftRightLogical(const Tensor& a, const Tensor& b);
Tensor ShiftRightArithmetic(const Tensor& a, const Tensor& b);
Tensor Minimum(const Tensor& a, const Tensor& b);
Tensor Maximum(const Tensor& a, const Tensor& b);
Tensor Equal(const Tensor& a, const Tensor& b);
Tensor NotEqual(const Tensor& a, const Tensor& b);
Tensor Less(const Tensor& a, const Tensor& b);
Tensor LessOrEqual(const Tensor& a, const Tensor& b);

// The magnitude as a u32 times an f32 power of two. The u32's last bit stands for all dropped ones
// too, so that it rounds to a float as the whole would.
std::pair<Tensor, Tensor> LeadingBits(const Tensor& x);
// Toward zero, saturating; NaN gives 0.
Tensor FromF32(const Tensor& x, ElementType element);

}  // namespace tpuvp::compiler::wide
