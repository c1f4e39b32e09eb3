#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "models/arch/numerics/tensor.h"

namespace tpuvp {

// A tensor of doubles that computes a row of its last axis when asked, so that a sample of a large
// reference costs only that sample. The functions below throw InputError, without a place, for
// shapes that do not suit them.
struct LazyTensor {
  using Row = std::vector<double>;

  Shape shape;
  double operations_a_row = 0;
  std::function<Row(int64_t)> row;

  int64_t column_count() const { return shape.empty() ? 1 : shape.back(); }
  int64_t row_count() const {
    return shape.empty() ? 1 : ElementCount({shape.begin(), shape.end() - 1});
  }
};

LazyTensor Constant(double value);
// The tensor must outlive the view.
LazyTensor ViewOf(const Tensor& tensor);

LazyTensor Broadcast(const LazyTensor& x, const Shape& shape);
LazyTensor Map(const LazyTensor& x, double (*function)(double));
LazyTensor Zip(const LazyTensor& a, const LazyTensor& b, double (*function)(double, double));
LazyTensor Reduce(const LazyTensor& x, int64_t axis, double (*function)(double, double));
LazyTensor Transpose(const LazyTensor& x);
LazyTensor Reshape(const LazyTensor& x, Shape shape);
LazyTensor Tile(const LazyTensor& x, int64_t copies);
LazyTensor Matmul(const LazyTensor& a, const LazyTensor& b);
LazyTensor Conv2d(const LazyTensor& x, const LazyTensor& w, int64_t stride, int64_t padding);
LazyTensor Softmax(const LazyTensor& x);

}  // namespace tpuvp
