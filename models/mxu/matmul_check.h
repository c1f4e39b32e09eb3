#pragma once

#include <cstdint>

#include "models/arch/timing/matmul_timing.h"

namespace tpuvp {

// Throws Fault unless the unit can run the command.
void CheckMatmul(const MatmulDescriptor& matmul, const MatmulLimits& limits, int64_t vmem_bytes,
                 int widest_integer_bytes = 2);
// Throws Fault unless this array has the format of a command that has passed CheckMatmul.
void CheckFormat(const MatmulDescriptor& matmul, const MxuConfig& mxu);

}  // namespace tpuvp
