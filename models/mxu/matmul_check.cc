#include "models/mxu/matmul_check.h"

#include <fmt/core.h>

#include <string_view>

#include "models/arch/isa/matmul_layout.h"
#include "models/kernel/failure.h"
#include "models/memory/vmem_bounds.h"

namespace tpuvp {
namespace {

ArrayFormat CheckedFormat(std::string_view field, ElementType type, int widest_integer_bytes) {
  if (!IsKnown(type)) {
    throw Fault(fmt::format("matmul {} is {}, which is no type", field, static_cast<int>(type)));
  }
  if (const auto format = ArrayFormatOf(type)) return *format;
  if (IsWideInteger(type) && BytesOf(type) <= widest_integer_bytes) return ArrayFormat::kInt8;
  throw Fault(
      fmt::format("matmul {} is {}; an MXU takes bf16, f32, fp8, and integers of 4, 8 and 16 bits, "
                  "or of 32 if mxu.design is multi_precision",
                  field, NameOf(type)));
}

void CheckFlag(std::string_view field, int value) {
  if (value > 1) throw Fault(fmt::format("matmul {} is {}; it must be 0 or 1", field, value));
}

void CheckModes(const MatmulDescriptor& matmul, int widest_integer_bytes) {
  const ArrayFormat lhs_format = CheckedFormat("lhs_type", matmul.lhs_type, widest_integer_bytes);
  if (lhs_format != CheckedFormat("rhs_type", matmul.rhs_type, widest_integer_bytes)) {
    throw Fault(
        fmt::format("matmul of {} by {}; both must be bf16 or f32, both fp8, both integers of "
                    "8 bits or more, or both of 4 bits",
                    NameOf(matmul.lhs_type), NameOf(matmul.rhs_type)));
  }
  CheckFlag("accumulate", matmul.accumulate);
  CheckFlag("transpose_lhs", matmul.transpose_lhs);
  CheckFlag("transpose_rhs", matmul.transpose_rhs);
  const int passes = matmul.f32_passes;
  if (passes > 1 && passes != 3 && passes != 6) {
    throw Fault(fmt::format("matmul f32_passes is {}; it must be 1, 3 or 6", passes));
  }
  for (const uint8_t byte : matmul.reserved) {
    if (byte != 0) throw Fault("the reserved bytes of a matmul descriptor must be 0");
  }
}

void CheckExtent(std::string_view field, int64_t extent, int64_t limit) {
  if (extent <= limit) return;
  throw Fault(fmt::format("matmul {} is {}; this MXU takes at most {}", field, extent, limit));
}

void CheckBounds(std::string_view field, const StoredMatrix& matrix, int64_t vmem_bytes) {
  const int64_t begin = matrix.Begin();
  const int64_t end = matrix.End();
  if (IsInVmem(begin, end, vmem_bytes)) return;
  throw Fault(fmt::format("matmul {} {}", field, OutsideVmemText(begin, end, vmem_bytes)),
              FaultCause::kAddress);
}

}  // namespace

void CheckMatmul(const MatmulDescriptor& matmul, const MatmulLimits& limits, int64_t vmem_bytes,
                 int widest_integer_bytes) {
  CheckModes(matmul, widest_integer_bytes);
  CheckExtent("m", matmul.m, limits.m);
  CheckExtent("k", matmul.k, limits.k);
  CheckExtent("n", matmul.n, limits.n);
  if (IsEmpty(matmul)) return;
  CheckBounds("acc", AccOf(matmul), vmem_bytes);
  CheckBounds("lhs", LhsOf(matmul), vmem_bytes);
  CheckBounds("rhs", RhsOf(matmul), vmem_bytes);
}

void CheckFormat(const MatmulDescriptor& matmul, const MxuConfig& mxu) {
  const ArrayFormat format = FormatOf(matmul);
  if (mxu.Has(format)) return;
  throw Fault(
      fmt::format("matmul of {0}, but this chip's MXU has no {1}: mxu.{1}_rows_per_cycle is 0",
                  NameOf(matmul.lhs_type), kArrayFormatNames[IndexOf(format)]));
}

}  // namespace tpuvp
