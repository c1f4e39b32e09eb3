#pragma once

#include <vector>

#include "firmware/compiler/frontends/tensor/layout.h"

// `combine` takes a scalar accumulator for each input, then an element of each, and gives the new
// accumulators. It must be associative. Unless it is one instruction, a long reduction also takes
// `starts` for its identity, as StableHLO allows.

namespace tpuvp::compiler {

Tensors Reduce(const Tensors& inputs, const Tensors& starts, Dimensions dimensions,
               const TensorFunction& combine);
Tensor Sum(const Tensor& input, const Dimensions& dimensions);

// Each result holds the reduction of the elements up to its own. Unless `combine` is one
// instruction, `starts` must be its identity.
Tensors Scan(const Tensors& inputs, const Tensors& starts, int dimension,
             const TensorFunction& combine);

// The padding holds `starts`.
Tensors ReduceWindows(const Tensors& inputs, const Tensors& starts,
                      const std::vector<Window>& windows, const TensorFunction& combine);

// The gradient of a max pool: combines each element of `source` into the place that `prefer_first`
// selects in the matching window of `input`.
Tensor SelectAndScatter(const Tensor& input, const Tensor& source, const Tensor& start,
                        const std::vector<Window>& windows, const TensorFunction& prefer_first,
                        const TensorFunction& combine);

// Map, for a function whose results must have the element types of its first operands.
Tensors Combine(const TensorFunction& combine, const Tensors& accumulators,
                const Tensors& elements);
// Whether `combine`, of two scalars with the element type of `like`, treats both alike.
bool IsSeenToCommute(const Tensor& like, const TensorFunction& combine);
// Map, for a function that must give one i1.
Tensor Decide(const TensorFunction& predicate, const Tensors& operands);

}  // namespace tpuvp::compiler
