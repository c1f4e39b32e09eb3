#include "models/arch/timing/matmul_timing.h"

#include "models/arch/isa/matmul_layout.h"
#include "models/arch/timing/mxu_design.h"

namespace tpuvp {

int PassCount(const MatmulDescriptor& matmul) {
  if (!IsFloat(matmul.lhs_type)) return BytesOf(matmul.lhs_type) * BytesOf(matmul.rhs_type);
  const int lhs_terms = Bf16Terms(matmul.lhs_type, matmul.f32_passes);
  const int rhs_terms = Bf16Terms(matmul.rhs_type, matmul.f32_passes);
  if (lhs_terms == 1 || rhs_terms == 1) return lhs_terms * rhs_terms;
  return matmul.f32_passes;
}

MatmulLimits LimitsOf(const MxuConfig& mxu) { return DesignOf(mxu).Limits(mxu, ElementType::kI8); }

double PeakMacsPerCycle(const MxuConfig& mxu, ArrayFormat format) {
  return mxu.RowsPerCycle(format) * static_cast<double>(DesignOf(mxu).MacsPerRow(mxu));
}

MatmulTiming TimeMatmul(const MxuConfig& mxu, const MatmulDescriptor& matmul) {
  return IsEmpty(matmul) ? MatmulTiming{0, 1, 0} : DesignOf(mxu).Time(mxu, matmul);
}

}  // namespace tpuvp
