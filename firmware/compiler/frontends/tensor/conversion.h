#pragma once

#include "firmware/compiler/frontends/tensor/tensor.h"

namespace tpuvp::compiler {

constexpr bool IsNarrowInteger(ElementType element) {
  return !IsFloat(element) && element != ElementType::kI1 && BytesOf(element) < 4;
}
ElementType IntegerType(int bits, bool with_sign);

// Integers wrap. Floats become integers toward zero and saturate, and NaN gives 0.
Tensor Convert(const Tensor& x, ElementType element);
// The same bytes. A last dimension appears or goes where the types' widths differ.
Tensor Bitcast(const Tensor& x, ElementType element);
// Keeps the low bits of a lane that a type of at most 32 bits has.
Tensor Wrap(const Tensor& x, ElementType element);

// Arithmetic in a narrower float keeps an f32's precision until its result is stored. This drops
// it.
Tensor Rounded(const Tensor& x);
// For the result of arithmetic: a float of 8 bits or fewer may keep no excess precision.
Tensor RoundedIfTiny(const Tensor& x);
// Changes a float's type and lets it keep any excess precision.
Tensor Relabel(const Tensor& x, ElementType element);

// The f32 in a float's lane as a u32, and back.
Tensor F32Bits(const Tensor& x);
Tensor FromF32Bits(const Tensor& bits);

// An integer that orders floats from -NaN through -0 and +0 to +NaN. Others stay as they are.
Tensor TotalOrderKey(const Tensor& x);
Tensor ReducePrecision(const Tensor& x, int exponent_bits, int mantissa_bits);

}  // namespace tpuvp::compiler
