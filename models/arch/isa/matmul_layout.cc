#include "models/arch/isa/matmul_layout.h"

#include <algorithm>
#include <utility>

namespace tpuvp {
namespace {

// Addresses are linear within a group and from group to group, so the extremes lie at the ends of
// the first group, of the last whole one, and of the last.
std::pair<int64_t, int64_t> ExtremeRowAddresses(const StoredMatrix& matrix) {
  const int64_t last = matrix.rows - 1;
  const int64_t group = matrix.group_rows;
  if (group == 0 || group > last) return std::minmax({matrix.address, matrix.AddressOfRow(last)});
  const int64_t last_group = last / group * group;
  return std::minmax({matrix.address, matrix.AddressOfRow(group - 1),
                      matrix.AddressOfRow(last_group - group), matrix.AddressOfRow(last_group - 1),
                      matrix.AddressOfRow(last_group), matrix.AddressOfRow(last)});
}

}  // namespace

int64_t StoredMatrix::Begin() const { return ExtremeRowAddresses(*this).first; }
int64_t StoredMatrix::End() const { return ExtremeRowAddresses(*this).second + row_bytes; }

StoredMatrix AccOf(const MatmulDescriptor& matmul) {
  const int64_t rows = int64_t{matmul.m} * (HasWideSums(matmul) ? 2 : 1);
  return {matmul.acc, rows, int64_t{matmul.n} * 4, matmul.acc_pitch};
}

StoredMatrix LhsOf(const MatmulDescriptor& matmul) {
  const int64_t rows = matmul.transpose_lhs ? matmul.k : matmul.m;
  const int64_t cols = matmul.transpose_lhs ? matmul.m : matmul.k;
  return {matmul.lhs,
          rows,
          cols * BytesOf(matmul.lhs_type),
          matmul.lhs_pitch,
          matmul.lhs_group_rows,
          matmul.lhs_group_pitch};
}

StoredMatrix RhsOf(const MatmulDescriptor& matmul) {
  const int64_t rows = matmul.transpose_rhs ? matmul.n : matmul.k;
  const int64_t cols = matmul.transpose_rhs ? matmul.k : matmul.n;
  return {matmul.rhs, rows, cols * BytesOf(matmul.rhs_type), matmul.rhs_pitch};
}

}  // namespace tpuvp
