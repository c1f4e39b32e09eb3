#pragma once

#include <cstdint>
#include <limits>
#include <vector>

namespace tpuvp {

using Shape = std::vector<int64_t>;

// Saturates at INT64_MAX.
inline int64_t ElementCount(const Shape& shape) {
  int64_t count = 1;
  for (const int64_t size : shape) {
    if (__builtin_mul_overflow(count, size, &count)) count = std::numeric_limits<int64_t>::max();
  }
  return count;
}

// Row-major, in units of which an element has `element_size`.
inline Shape DenseStrides(const Shape& shape, int64_t element_size) {
  Shape strides(shape.size());
  for (size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = element_size;
    element_size = ElementCount({element_size, shape[axis]});
  }
  return strides;
}

}  // namespace tpuvp
