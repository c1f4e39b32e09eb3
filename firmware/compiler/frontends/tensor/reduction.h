#pragma once

#include "firmware/compiler/frontends/tensor/combining.h"
#include "firmware/compiler/frontends/tensor/layout.h"

namespace tpuvp::compiler {

Tensors Reduce(const Tensors& inputs, const Tensors& starts, Dimensions dimensions,
               const TensorFunction& combine);
Tensor Sum(const Tensor& input, const Dimensions& dimensions);

// Each result holds the reduction of the elements up to its own. Unless `combine` is one
// instruction, `starts` must be its identity.
Tensors Scan(const Tensors& inputs, const Tensors& starts, int dimension,
             const TensorFunction& combine);

}  // namespace tpuvp::compiler
