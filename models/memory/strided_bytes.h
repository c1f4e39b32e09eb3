#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "models/arch/isa/commands/dma.h"

namespace tpuvp {

// Rows of contiguous bytes in one memory, in the order that they are visited: axis 0 varies
// fastest.
struct StridedBytes {
  int64_t offset = 0;  // Of the first row, from the start of the memory.
  int64_t row_bytes = 0;
  int rank = 0;
  std::array<int64_t, kDmaAxes> count{};
  std::array<int64_t, kDmaAxes> stride{};

  int64_t rows() const {
    int64_t product = 1;
    for (int axis = 0; axis < rank; ++axis) product *= count[axis];
    return product;
  }
  int64_t bytes() const { return rows() * row_bytes; }

  // The lowest offset, and one past the highest.
  std::pair<int64_t, int64_t> Hull() const {
    std::pair<int64_t, int64_t> hull{offset, offset + row_bytes};
    for (int axis = 0; axis < rank; ++axis) {
      const int64_t reach = (count[axis] - 1) * stride[axis];
      (reach < 0 ? hull.first : hull.second) += reach;
    }
    return hull;
  }

  // The same bytes in the same order, with rows and axes that follow on from each other joined.
  StridedBytes Joined() const {
    StridedBytes joined{offset, row_bytes};
    for (int axis = 0; axis < rank; ++axis) {
      const int last = joined.rank - 1;
      if (count[axis] == 1) continue;
      if (last < 0 && stride[axis] == joined.row_bytes) {
        joined.row_bytes *= count[axis];
      } else if (last >= 0 && stride[axis] == joined.stride[last] * joined.count[last]) {
        joined.count[last] *= count[axis];
      } else {
        joined.count[joined.rank] = count[axis];
        joined.stride[joined.rank++] = stride[axis];
      }
    }
    return joined;
  }
};

}  // namespace tpuvp
