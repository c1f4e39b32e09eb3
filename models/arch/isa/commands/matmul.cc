#include "models/arch/isa/commands/matmul.h"

#include <fmt/core.h>

#include "models/arch/isa/matmul_layout.h"

namespace tpuvp {
namespace {

std::string_view TypeName(ElementType type) { return IsKnown(type) ? NameOf(type) : "?"; }

// The whole groups of rows, and then the rest.
void AppendMatrix(const StoredMatrix& matrix, ElementType type, bool is_write,
                  std::vector<Footprint>& out) {
  const auto rows = [&matrix](int64_t first, int64_t count) {
    return ByteSetBuilder(matrix.AddressOfRow(first), matrix.row_bytes).Repeat(count, matrix.pitch);
  };
  const Footprint access = {{}, is_write, /*is_indexed=*/false, kThisCore, type};
  const int64_t groups = matrix.group_rows == 0 ? 0 : matrix.rows / matrix.group_rows;
  const int64_t grouped_rows = groups * matrix.group_rows;
  if (groups > 0) {
    AppendFootprint(rows(0, matrix.group_rows).Repeat(groups, matrix.group_pitch), access, out);
  }
  AppendFootprint(rows(grouped_rows, matrix.rows - grouped_rows), access, out);
}

}  // namespace

void AppendMatmulFootprints(const CommandOperands& command, const VectorShape& /*shape*/,
                            std::vector<Footprint>& out) {
  const auto d = command.Read<MatmulDescriptor>();
  if (!IsKnown(d.lhs_type) || !IsKnown(d.rhs_type) || IsEmpty(d)) return;
  const ElementType acc_type = IsFloat(d.lhs_type) ? ElementType::kF32 : ElementType::kI32;
  AppendMatrix(LhsOf(d), d.lhs_type, /*is_write=*/false, out);
  AppendMatrix(RhsOf(d), d.rhs_type, /*is_write=*/false, out);
  if (d.accumulate) AppendMatrix(AccOf(d), acc_type, /*is_write=*/false, out);
  AppendMatrix(AccOf(d), acc_type, /*is_write=*/true, out);
}

std::string DescribeMatmul(const CommandOperands& command) {
  const auto d = command.Read<MatmulDescriptor>();
  return fmt::format("matmul m={} k={} n={} {}x{} acc={:#x} lhs={:#x} rhs={:#x}{}{}{}", d.m, d.k,
                     d.n, TypeName(d.lhs_type), TypeName(d.rhs_type), d.acc, d.lhs, d.rhs,
                     d.accumulate ? " accumulate" : "", d.transpose_lhs ? " transpose_lhs" : "",
                     d.transpose_rhs ? " transpose_rhs" : "");
}

}  // namespace tpuvp
