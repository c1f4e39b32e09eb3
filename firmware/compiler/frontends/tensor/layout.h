#pragma once

#include <cstdint>
#include <vector>

#include "firmware/compiler/frontends/tensor/tensor.h"

namespace tpuvp::compiler {

// Dimension i of the source becomes dimensions[i] of the result.
Tensor Broadcast(const Tensor& source, const Shape& shape, const Dimensions& dimensions = {});
// Dimension i of the result is order[i] of the source.
Tensor Transpose(const Tensor& source, const Dimensions& order);
// Dimension i of the source becomes places[i] of the result.
Tensor MoveDimensions(const Tensor& source, const Dimensions& places);
Tensor Reverse(const Tensor& source, const Dimensions& dimensions);
Tensor Slice(const Tensor& source, const Shape& starts, const Shape& limits, const Shape& strides);
Tensor SliceAlong(const Tensor& source, int dimension, int64_t start, int64_t count);
// One position of a dimension, without that dimension.
Tensor Pick(const Tensor& source, int dimension, const Position& position);
// Replaces a dimension by two, of which the first has the size `outer`.
Tensor SplitDimension(const Tensor& source, int dimension, int64_t outer);
// Replaces a dimension and the next one by one.
Tensor MergeDimensions(const Tensor& source, int dimension);
Tensor Concatenate(const Tensors& parts, int dimension);
// Along a new last dimension.
Tensor Stack(const Tensors& parts);

// Negative edges cut elements off.
struct Padding {
  int64_t low = 0;
  int64_t high = 0;
  int64_t interior = 0;
};
int64_t PaddedSize(const Tensor& source, int dimension, const Padding& padding);
Tensor Pad(const Tensor& source, const Tensor& fill, const std::vector<Padding>& padding);
Tensor PadAlong(const Tensor& source, const Tensor& fill, int dimension, const Padding& padding);

// How a window moves along one dimension of a tensor, after that is padded.
struct Window {
  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  Padding padding;
};
// The places that a window takes. Errors belong to `source`.
int64_t WindowCount(const Tensor& source, int64_t padded_size, const Window& window);
// As Pad, for a tensor that only windows read: its border costs no pass through memory.
Tensor PadForWindows(const Tensor& source, const Tensor& fill, const std::vector<Padding>& padding);
Tensor PadForWindows(const Tensor& source, const Tensor& fill, const std::vector<Window>& windows);
// The dimensions say where the window is, and then as many more where the element is in it.
Tensor SlideWindows(const Tensor& padded, const std::vector<Window>& windows);

}  // namespace tpuvp::compiler
