#pragma once

#include <cstdint>
#include <string_view>

#include "models/arch/matmul_timing.h"

namespace tpuvp {

// One way to build a matrix unit. The Mxu module does the rest: queueing, checks and overlap.
struct MxuDesign {
  std::string_view dataflow;  // The value of mxu.dataflow that chooses it.
  MatmulLimits (*limits)(const MxuConfig& mxu);
  MatmulTiming (*time)(const MxuConfig& mxu, const MatmulDescriptor& matmul);
  // For a valid command. `vmem` is the byte at kVmemBase.
  void (*multiply)(const MatmulDescriptor& matmul, uint8_t* vmem);
};

const MxuDesign& DesignOf(const MxuConfig& mxu);

}  // namespace tpuvp
