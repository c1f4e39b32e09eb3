#pragma once

#include <functional>

#include "firmware/compiler/frontends/tensor/tensor.h"

// Complex numbers, as two tensors of f32.

namespace tpuvp::compiler {

Tensor Complex(const Tensor& real, const Tensor& imaginary);

// These take real tensors too.
Tensor RealPart(const Tensor& x);
Tensor ImaginaryPart(const Tensor& x);
Tensor Conjugate(const Tensor& x);

// Extends a product of real tensors, such as a matmul, to complex ones. It takes four such
// products, or two if one operand is real.
Tensor Bilinear(const Tensor& a, const Tensor& b,
                const std::function<Tensor(const Tensor&, const Tensor&)>& product);

// arithmetic.h comes here for its operators. The order is by real part, and then by imaginary part.
namespace c64 {

Tensor Add(const Tensor& a, const Tensor& b);
Tensor Subtract(const Tensor& a, const Tensor& b);
Tensor Multiply(const Tensor& a, const Tensor& b);
Tensor Divide(const Tensor& a, const Tensor& b);
Tensor Less(const Tensor& a, const Tensor& b);
Tensor LessOrEqual(const Tensor& a, const Tensor& b);

// An f32.
Tensor Modulus(const Tensor& z);
Tensor Direction(const Tensor& z);

// The principal values.
Tensor Exponential(const Tensor& z);
Tensor ExponentialMinusOne(const Tensor& z);
Tensor Logarithm(const Tensor& z);
Tensor LogarithmOfOnePlus(const Tensor& z);
Tensor SquareRoot(const Tensor& z);
Tensor Power(const Tensor& z, const Tensor& exponent);
Tensor Sine(const Tensor& z);
Tensor Cosine(const Tensor& z);
Tensor Tangent(const Tensor& z);
Tensor HyperbolicSine(const Tensor& z);
Tensor HyperbolicCosine(const Tensor& z);
Tensor HyperbolicTangent(const Tensor& z);

}  // namespace c64
}  // namespace tpuvp::compiler
