#pragma once

#include <vector>

#include "firmware/compiler/frontends/tensor/layout.h"

namespace tpuvp::compiler {

// The padding holds `starts`.
Tensors ReduceWindows(const Tensors& inputs, const Tensors& starts,
                      const std::vector<Window>& windows, const TensorFunction& combine);

// The gradient of a max pool: combines each element of `source` into the place that `prefer_first`
// selects in the matching window of `input`.
Tensor SelectAndScatter(const Tensor& input, const Tensor& source, const Tensor& start,
                        const std::vector<Window>& windows, const TensorFunction& prefer_first,
                        const TensorFunction& combine);

}  // namespace tpuvp::compiler
