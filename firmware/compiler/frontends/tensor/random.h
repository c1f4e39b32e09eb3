#pragma once

#include "firmware/compiler/frontends/tensor/tensor.h"

namespace tpuvp::compiler {

// Philox 4x32-10 (Salmon et al., SC 2011). `state` is u64: a key, then one or two words of a
// counter. Gives the next state and the random bits.
Tensors RandomBits(const Tensor& state, const TensorType& type);

}  // namespace tpuvp::compiler
