#pragma once

#include "firmware/compiler/frontends/tensor/tensor.h"

// Operations whose positions are data. None of them branches on it.

namespace tpuvp::compiler {

// `starts` are scalars of any integer type. They are clamped, so that the block is in range.
Tensor DynamicSlice(const Tensor& source, const Tensors& starts, const Shape& sizes);
Tensor DynamicUpdate(const Tensor& base, const Tensor& update, const Tensors& starts);

// How a gather or a scatter pairs windows of its operand with rows of indices, as in StableHLO.
struct IndexMap {
  // Of the gathered result or the updates. Their other dimensions follow those of the indices.
  Dimensions window;
  // Of the operand: those where a window has one element and no dimension of its own,
  Dimensions collapsed;
  // those that the entries of an index row stand for,
  Dimensions indexed;
  // and those that follow the indices' `indices_batch`.
  Dimensions operand_batch;
  Dimensions indices_batch;
  // The dimension of the indices that a row lies along; their rank if a row is one number.
  int index_dimension = 0;
};

Tensor Gather(const Tensor& source, const Tensor& indices, const IndexMap& map,
              const Shape& slice_sizes);

// Combines the updates into the bases in order, and drops each window that is not wholly in range.
Tensors Scatter(const Tensors& bases, const Tensor& indices, const Tensors& updates,
                const IndexMap& map, const TensorFunction& combine);

}  // namespace tpuvp::compiler
