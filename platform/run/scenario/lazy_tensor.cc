#include "platform/run/scenario/lazy_tensor.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <unordered_map>

#include "support/input_error.h"

namespace tpuvp {
namespace {

using Row = LazyTensor::Row;

constexpr int64_t kMaxElements = int64_t{1} << 32;

// Keeps the rows of an operand that is read many times. Copies share them.
class RowCache {
 public:
  explicit RowCache(LazyTensor tensor) : tensor_(std::move(tensor)) {}

  const Row& operator[](int64_t index) const {
    Row& row = (*rows_)[index];
    if (row.empty()) row = tensor_.row(index);
    return row;
  }

 private:
  LazyTensor tensor_;
  std::shared_ptr<std::unordered_map<int64_t, Row>> rows_ =
      std::make_shared<std::unordered_map<int64_t, Row>>();
};

void Require(bool holds, std::string_view what, const Shape& a, const Shape& b) {
  if (!holds) throw InputError(fmt::format(fmt::runtime(what), ShapeText(a), ShapeText(b)));
}

Shape Limited(Shape shape) {
  Require(ElementCount(shape) <= kMaxElements, "shape {} has over 2^32 elements", shape, {});
  return shape;
}

// Adds the product of a vector and the matrix that starts at `first_row`.
void AddProduct(const Row& factors, const RowCache& rows, int64_t first_row, Row& sum) {
  for (size_t k = 0; k < factors.size(); ++k) {
    const double factor = factors[k];
    const Row& row = rows[first_row + k];
    for (size_t n = 0; n < sum.size(); ++n) sum[n] += factor * row[n];
  }
}

Shape PaddedToRank(Shape shape, size_t rank) {
  if (shape.size() < rank) shape.insert(shape.begin(), rank - shape.size(), 1);
  return shape;
}

}  // namespace

LazyTensor Constant(double value) {
  return {{}, 1, [value](int64_t) { return Row{value}; }};
}

LazyTensor ViewOf(const Tensor& tensor) {
  const int64_t columns = tensor.shape.empty() ? 1 : tensor.shape.back();
  return {tensor.shape, static_cast<double>(columns), [&tensor, columns](int64_t index) {
            Row row(columns);
            for (int64_t i = 0; i < columns; ++i) row[i] = tensor.At(index * columns + i);
            return row;
          }};
}

LazyTensor Broadcast(const LazyTensor& x, const Shape& shape) {
  if (x.shape == shape) return x;
  const Shape from = PaddedToRank(x.shape, shape.size());
  Require(std::equal(from.begin(), from.end(), shape.begin(), shape.end(),
                     [](int64_t a, int64_t b) { return a == b || a == 1; }),
          "shape {} does not broadcast to {}", x.shape, shape);
  const double share = static_cast<double>(x.row_count()) / LazyTensor{shape}.row_count();
  return {Limited(shape), share * x.operations_a_row + shape.back(),
          [rows = RowCache(x), from, shape](int64_t index) {
            int64_t source = 0;
            int64_t stride = 1;
            for (size_t axis = shape.size() - 1; axis-- > 0; index /= shape[axis]) {
              source += index % shape[axis] % from[axis] * stride;
              stride *= from[axis];
            }
            return from.back() == 1 ? Row(shape.back(), rows[source][0]) : rows[source];
          }};
}

LazyTensor Map(const LazyTensor& x, double (*function)(double)) {
  return {x.shape, x.operations_a_row + x.column_count(), [x, function](int64_t index) {
            Row row = x.row(index);
            std::transform(row.begin(), row.end(), row.begin(), function);
            return row;
          }};
}

LazyTensor Zip(const LazyTensor& a, const LazyTensor& b, double (*function)(double, double)) {
  Shape shape = PaddedToRank(a.shape, b.shape.size());
  const Shape other = PaddedToRank(b.shape, shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) shape[axis] = other[axis];
  }
  const LazyTensor left = Broadcast(a, shape);
  const LazyTensor right = Broadcast(b, shape);
  return {shape, left.operations_a_row + right.operations_a_row,
          [left, right, function](int64_t index) {
            Row row = left.row(index);
            const Row second = right.row(index);
            std::transform(row.begin(), row.end(), second.begin(), row.begin(), function);
            return row;
          }};
}

LazyTensor Reduce(const LazyTensor& x, int64_t axis, double (*function)(double, double)) {
  const int64_t rank = x.shape.size();
  Require(axis >= -rank && axis < rank && ElementCount(x.shape) > 0,
          "shape {} has no elements along axis {}", x.shape, {axis});
  if (axis < 0) axis += rank;
  Shape shape = x.shape;
  shape.erase(shape.begin() + axis);
  if (axis == rank - 1) {
    const int64_t columns = rank == 1 ? 1 : shape.back();
    return {shape, columns * x.operations_a_row, [x, columns, function](int64_t index) {
              Row row(columns);
              for (int64_t i = 0; i < columns; ++i) {
                const Row terms = x.row(index * columns + i);
                row[i] = std::accumulate(terms.begin() + 1, terms.end(), terms[0], function);
              }
              return row;
            }};
  }
  const int64_t length = x.shape[axis];
  const int64_t step = ElementCount({x.shape.begin() + axis + 1, x.shape.end() - 1});
  return {shape, length * x.operations_a_row, [x, length, step, function](int64_t index) {
            const int64_t first = index / step * step * length + index % step;
            Row row = x.row(first);
            for (int64_t i = 1; i < length; ++i) {
              const Row next = x.row(first + i * step);
              std::transform(row.begin(), row.end(), next.begin(), row.begin(), function);
            }
            return row;
          }};
}

LazyTensor Transpose(const LazyTensor& x) {
  Require(x.shape.size() >= 2, "shape {} has no two axes to swap", x.shape, {});
  Shape shape = x.shape;
  std::swap(shape.end()[-1], shape.end()[-2]);
  const int64_t height = shape.end()[-2];
  const int64_t width = shape.back();
  return {shape, static_cast<double>(width), [rows = RowCache(x), height, width](int64_t index) {
            Row row(width);
            for (int64_t i = 0; i < width; ++i) {
              row[i] = rows[index / height * width + i][index % height];
            }
            return row;
          }};
}

LazyTensor Reshape(const LazyTensor& x, Shape shape) {
  const int64_t count = ElementCount(x.shape);
  const Shape asked = shape;
  if (const auto free = std::find(shape.begin(), shape.end(), -1); free != shape.end()) {
    *free = 1;
    *free = count / std::max<int64_t>(ElementCount(shape), 1);
  }
  Require(ElementCount(shape) == count && *std::min_element(shape.begin(), shape.end()) >= 0,
          "shape {} cannot become {}", x.shape, asked);
  const int64_t from = x.column_count();
  const int64_t to = shape.back();
  return {shape, x.operations_a_row * to / std::max<int64_t>(from, 1),
          [rows = RowCache(x), from, to](int64_t index) {
            Row row(to);
            for (int64_t i = 0, flat = index * to; i < to; ++i, ++flat) {
              row[i] = rows[flat / from][flat % from];
            }
            return row;
          }};
}

LazyTensor Tile(const LazyTensor& x, int64_t copies) {
  Require(!x.shape.empty() && copies > 0, "shape {} cannot be tiled {} times", x.shape, {copies});
  Shape stacked = x.shape;
  stacked.insert(stacked.begin(), copies);
  Shape joined = x.shape;
  joined[0] = ElementCount({copies, joined[0]});
  return Reshape(Broadcast(x, stacked), joined);
}

LazyTensor Matmul(const LazyTensor& a, const LazyTensor& b) {
  const bool batched = b.shape.size() > 2;
  Require(!a.shape.empty() && b.shape.size() >= 2 && a.shape.back() == b.shape.end()[-2] &&
              (!batched || (a.shape.size() == b.shape.size() &&
                            std::equal(a.shape.begin(), a.shape.end() - 2, b.shape.begin()))),
          "shapes {} and {} cannot be multiplied", a.shape, b.shape);
  const int64_t k = a.shape.back();
  const int64_t n = b.shape.back();
  Shape shape = a.shape;
  shape.back() = n;
  return {Limited(shape), a.operations_a_row + k * n,
          [a, b_rows = RowCache(b), batched, k, n](int64_t index) {
            Row row(n);
            AddProduct(a.row(index), b_rows, batched ? index / a.shape.end()[-2] * k : 0, row);
            return row;
          }};
}

LazyTensor Conv2d(const LazyTensor& x, const LazyTensor& w, int64_t stride, int64_t padding) {
  const Shape image = PaddedToRank(x.shape, 4);
  const Shape& filter = w.shape;
  Require(x.shape.size() >= 3 && image.size() == 4 && filter.size() == 4 && image[3] == filter[2] &&
              stride > 0 && padding >= 0 && image[1] + 2 * padding >= filter[0] &&
              image[2] + 2 * padding >= filter[1],
          "an image {} cannot be convolved so with a filter {}", x.shape, w.shape);
  const int64_t height = (image[1] + 2 * padding - filter[0]) / stride + 1;
  const int64_t width = (image[2] + 2 * padding - filter[1]) / stride + 1;
  Shape shape = {height, width, filter[3]};
  if (x.shape.size() == 4) shape.insert(shape.begin(), image[0]);
  return {Limited(shape), static_cast<double>(ElementCount(filter)),
          [=, pixels = RowCache(x), weights = RowCache(w)](int64_t index) {
            Row row(filter[3]);
            for (int64_t tap = 0; tap < filter[0] * filter[1]; ++tap) {
              const int64_t y = index / width % height * stride - padding + tap / filter[1];
              const int64_t column = index % width * stride - padding + tap % filter[1];
              if (y < 0 || y >= image[1] || column < 0 || column >= image[2]) continue;
              const int64_t pixel = (index / width / height * image[1] + y) * image[2] + column;
              AddProduct(pixels[pixel], weights, tap * filter[2], row);
            }
            return row;
          }};
}

LazyTensor Softmax(const LazyTensor& x) {
  return {x.shape, x.operations_a_row + 10 * x.column_count(), [x](int64_t index) {
            Row row = x.row(index);
            double largest = -INFINITY;
            for (const double value : row) largest = std::max(largest, value);
            double sum = 0;
            for (double& value : row) sum += value = std::exp(value - largest);
            for (double& value : row) value /= sum;
            return row;
          }};
}

}  // namespace tpuvp
