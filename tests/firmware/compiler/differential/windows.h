#pragma once

#include "tests/firmware/compiler/differential/model_writer.h"

// Convolutions and pooling with all their attributes, each defined as in the specification.

namespace tpuvp::differential {

// Along one dimension.
struct Window {
  int64_t size = 1;
  int64_t stride = 1;
  int64_t low = 0;
  int64_t high = 0;
  int64_t input_dilation = 1;
  int64_t dilation = 1;

  // Below 1 if it does not fit.
  int64_t Places(int64_t input_size) const;
};

struct ConvolutionAttributes {
  // Where the batch, spatial and feature dimensions are; or the spatial, input and output ones.
  Dims input, kernel, output;
  std::vector<Window> windows;
  int64_t feature_groups = 1;
  int64_t batch_groups = 1;
};

Array Convolution(ModelWriter& model, const Array& x, const Array& kernel,
                  const ConvolutionAttributes& attributes, const std::string& element);
// By add, from 0, or by maximum, from -3.
Array ReduceWindow(ModelWriter& model, const std::string& name, const Array& x,
                   const std::vector<Window>& windows);
// The gradient of a maximum over windows without dilation: the first largest element of each gets
// that window's element of `source`.
Array SelectAndScatter(ModelWriter& model, const Array& x, const Array& source,
                       const std::vector<Window>& windows);

}  // namespace tpuvp::differential
