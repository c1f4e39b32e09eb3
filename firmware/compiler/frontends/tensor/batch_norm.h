#pragma once

#include "firmware/compiler/frontends/tensor/tensor.h"

// Batch normalisation, computed in f32. The statistics, `scale` and `offset` have an element for
// each feature; each result has the element type of the operand that it resembles.

namespace tpuvp::compiler {

struct BatchNorm {
  int feature_dimension = 0;
  double epsilon = 0;
};

struct BatchStatistics {
  Tensor mean;
  Tensor variance;
};

Tensor NormalizeBatch(const Tensor& x, const Tensor& scale, const Tensor& offset,
                      const BatchStatistics& statistics, const BatchNorm& norm);
// In f32. The variance divides by the count, without Bessel's correction.
BatchStatistics StatisticsOfBatch(const Tensor& x, const BatchNorm& norm);
// With respect to x, scale and offset, where the statistics are those of x.
Tensors BatchNormGradients(const Tensor& x, const Tensor& scale, const BatchStatistics& statistics,
                           const Tensor& result_gradient, const BatchNorm& norm);

}  // namespace tpuvp::compiler
