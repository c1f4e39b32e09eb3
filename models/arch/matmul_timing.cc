#include "models/arch/matmul_timing.h"

#include <algorithm>
#include <cmath>

#include "models/arch/arithmetic.h"

namespace tpuvp {
namespace {

int64_t CyclesFor(int64_t amount, double amount_per_cycle) {
  // A rate may be as near to 0 as a user likes.
  return static_cast<int64_t>(
      std::min(std::ceil(static_cast<double>(amount) / amount_per_cycle), 0x1p40));
}

}  // namespace

int PassCount(const MatmulDescriptor& matmul) {
  if (!IsFloat(matmul.lhs_type)) return BytesOf(matmul.lhs_type) * BytesOf(matmul.rhs_type);
  const int lhs_terms = Bf16Terms(matmul.lhs_type, matmul.f32_passes);
  const int rhs_terms = Bf16Terms(matmul.rhs_type, matmul.f32_passes);
  if (lhs_terms == 1 || rhs_terms == 1) return lhs_terms * rhs_terms;
  return matmul.f32_passes;
}

MatmulLimits LimitsOf(const MxuConfig& mxu) { return {kMaxStreamedRows, mxu.rows, mxu.cols}; }

MatmulTiming TimeMatmul(const MxuConfig& mxu, const MatmulDescriptor& matmul) {
  if (matmul.m == 0 || matmul.k == 0 || matmul.n == 0) return {0, 1, 0};
  const double rows_per_cycle = mxu.RowsPerCycle(FormatOf(matmul));
  const int64_t load = CyclesFor(mxu.rows, mxu.weight_rows_per_cycle);
  const int64_t rows = RoundUp(matmul.m, mxu.granule_rows);
  const int64_t stream = CyclesFor(rows, rows_per_cycle);
  const int64_t drain = CyclesFor(mxu.rows + mxu.cols - 2, mxu.wavefront_cells_per_cycle);
  const int passes = PassCount(matmul);
  if (!mxu.weight_double_buffering) return {0, passes * (load + stream + drain), 0, passes * rows};
  const int64_t pass = mxu.latch_cycles + stream;
  return {load, (passes - 1) * std::max(load, pass) + pass, drain, passes * rows};
}

}  // namespace tpuvp
