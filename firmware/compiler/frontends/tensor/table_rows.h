#pragma once

#include "firmware/compiler/frontends/tensor/tensor.h"

// Gathers and scatters of any windows, as those of a table's rows.
//
// A table is [plane, position, column]. The leading dimensions that every window spans are its
// planes, the trailing ones its columns, and the rest its positions. A window is then one row, or
// a few, of each plane.

namespace tpuvp::compiler {

// `count` windows of one size.
struct Windows {
  int64_t count = 0;
  Shape sizes;
  // For each dimension of the operand, an i32[count] that keeps the window in range.
  Tensors starts;
  // The operand's first dimensions, if the windows go through them in row-major order and are one
  // element thick in each.
  int batch_rank = 0;
};

// How many dimensions make the planes. In what is gathered and scattered they come first, then the
// number of the window, and then its other dimensions.
int PlaneRankOf(const Shape& operand, const Shape& sizes);

// In some shape with those dimensions' elements in that order. A window must not be all of the
// source.
Tensor GatherWindows(const Tensor& source, const Windows& windows);

// Combines those windows that are `in_range`, an i1[count], into the bases. It gives nothing where
// a loop over the windows is quicker, or no kernel can run `combine`.
Tensors ScatterWindows(const Tensors& bases, const Windows& windows, const Tensor& in_range,
                       const Tensors& updates, const TensorFunction& combine);

}  // namespace tpuvp::compiler
