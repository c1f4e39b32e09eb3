#pragma once

#include <cstdint>

#include "firmware/compiler/frontends/tensor/tensor.h"

namespace tpuvp::compiler {

// Stable. `is_before` takes two scalars of the first input, then two of the second, and so on.
Tensors Sort(const Tensors& inputs, int dimension, const TensorFunction& is_before);

// The largest values along the last dimension, in falling order, and their i32 positions.
Tensors TopK(const Tensor& input, int64_t count);

// The first `count` of what Sort gives, except that NaNs and zeros may stand as in TopK.
Tensors FirstSorted(const Tensors& inputs, int dimension, int64_t count,
                    const TensorFunction& is_before);

}  // namespace tpuvp::compiler
