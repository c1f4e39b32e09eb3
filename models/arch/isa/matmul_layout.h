#pragma once

#include <cstdint>

#include "models/arch/isa/commands/matmul.h"

namespace tpuvp {

// One matrix of a matmul command as it is stored: rows of contiguous elements, perhaps in groups.
struct StoredMatrix {
  int64_t address;
  int64_t rows;
  int64_t row_bytes;
  int64_t pitch;
  int64_t group_rows = 0;  // 0 if the rows are not grouped.
  int64_t group_pitch = 0;

  int64_t AddressOfRow(int64_t row) const {
    if (group_rows == 0) return address + row * pitch;
    return address + row / group_rows * group_pitch + row % group_rows * pitch;
  }

  // Of the lowest byte, and past the highest. The matrix must not be empty.
  int64_t Begin() const;
  int64_t End() const;
};

constexpr bool IsWideInteger(ElementType type) {
  return type == ElementType::kI32 || type == ElementType::kU32;
}

// Whether its sums have 64 bits, so that acc is m rows of low words and then m rows of high words.
constexpr bool HasWideSums(const MatmulDescriptor& matmul) {
  return IsWideInteger(matmul.lhs_type) || IsWideInteger(matmul.rhs_type);
}

// The types must be known ones.
StoredMatrix AccOf(const MatmulDescriptor& matmul);
StoredMatrix LhsOf(const MatmulDescriptor& matmul);
StoredMatrix RhsOf(const MatmulDescriptor& matmul);

inline bool IsEmpty(const MatmulDescriptor& matmul) {
  return matmul.m == 0 || matmul.k == 0 || matmul.n == 0;
}

}  // namespace tpuvp
