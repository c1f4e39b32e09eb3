#pragma once

#include "firmware/compiler/frontends/tensor/tensor.h"

// Elementwise functions that take several vector instructions. Their operands are f32.

namespace tpuvp::compiler {

Tensor IsFinite(const Tensor& x);
Tensor RoundHalfAway(const Tensor& x);
Tensor Logistic(const Tensor& x);
Tensor Cbrt(const Tensor& x);
Tensor Power(const Tensor& x, const Tensor& y);
Tensor Tan(const Tensor& x);
Tensor Atan2(const Tensor& y, const Tensor& x);
Tensor Asin(const Tensor& x);
Tensor Acos(const Tensor& x);
Tensor Sinh(const Tensor& x);
Tensor Cosh(const Tensor& x);
Tensor Asinh(const Tensor& x);
Tensor Acosh(const Tensor& x);
Tensor Atanh(const Tensor& x);
Tensor ErfInv(const Tensor& x);
Tensor LogGamma(const Tensor& x);
Tensor Digamma(const Tensor& x);
Tensor Zeta(const Tensor& s, const Tensor& q);
Tensor Polygamma(const Tensor& n, const Tensor& x);
Tensor BesselI1e(const Tensor& x);

// Of any float type.
Tensor NextAfter(const Tensor& x, const Tensor& toward);
// Of any integer type.
Tensor IntegerPower(const Tensor& x, const Tensor& y);

}  // namespace tpuvp::compiler
