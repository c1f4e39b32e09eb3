#include "support/strided_runs.h"

namespace tpuvp {

void ForEachRun(const Shape& shape, int64_t element_bytes, const Shape& first_strides,
                const Shape& second_strides,
                const std::function<void(int64_t first, int64_t second, int64_t bytes)>& visit) {
  if (ElementCount(shape) == 0) return;
  int64_t bytes = element_bytes;
  int rank = shape.size();
  for (; rank > 0; bytes *= shape[--rank]) {
    const bool contiguous = first_strides[rank - 1] == bytes && second_strides[rank - 1] == bytes;
    if (!contiguous && shape[rank - 1] != 1) break;
  }

  Shape index(rank);
  int64_t first = 0;
  int64_t second = 0;
  for (;;) {
    visit(first, second, bytes);
    int axis = rank - 1;
    for (; axis >= 0 && index[axis] == shape[axis] - 1; index[axis--] = 0) {
      first -= index[axis] * first_strides[axis];
      second -= index[axis] * second_strides[axis];
    }
    if (axis < 0) return;
    ++index[axis];
    first += first_strides[axis];
    second += second_strides[axis];
  }
}

}  // namespace tpuvp
