#pragma once

#include <cstdint>
#include <vector>

#include "firmware/compiler/frontends/tensor/layout.h"

namespace tpuvp::compiler {

// NHWC by HWIO, for example, has `input` and `output` {0, 1, 2, 3} and `kernel` {0, 1, 2, 3}.
struct Convolution {
  // The batch dimension, the spatial ones, and the feature dimension.
  Dimensions input;
  Dimensions output;
  // The spatial dimensions, the input feature dimension, and the output feature dimension.
  Dimensions kernel;
  // One for each spatial dimension. The kernel gives their sizes.
  std::vector<Window> windows;
  int64_t feature_groups = 1;
  int64_t batch_groups = 1;
  int f32_passes = 1;
};

Tensor Convolve(const Tensor& input, const Tensor& kernel, const Convolution& convolution,
                ElementType result);

}  // namespace tpuvp::compiler
