#pragma once

#include <cstdint>

#include "firmware/compiler/frontends/tensor/tensor.h"

// Discrete Fourier transforms over a tensor's last dimensions, whose sizes in the signal are
// `lengths`. They are matmuls at full f32 precision, with twiddle factors between them.

namespace tpuvp::compiler {

Tensor Fft(const Tensor& signal, const Shape& lengths);
// Divides by the number of points.
Tensor InverseFft(const Tensor& spectrum, const Shape& lengths);
// The spectrum of a real signal has only frequencies 0 to n / 2 in its last dimension.
Tensor RealFft(const Tensor& signal, const Shape& lengths);
Tensor InverseRealFft(const Tensor& spectrum, const Shape& lengths);

}  // namespace tpuvp::compiler
