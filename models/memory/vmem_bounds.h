#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>

#include "models/arch/isa/memory_map.h"

// For the units that take their operands from VMEM. A stride can carry `begin` below zero.

namespace tpuvp {

constexpr bool IsInVmem(int64_t begin, int64_t end, int64_t vmem_bytes) {
  constexpr auto kBase = static_cast<int64_t>(kVmemBase);
  return begin >= kBase && end <= kBase + vmem_bytes;
}

inline std::string OutsideVmemText(int64_t begin, int64_t end, int64_t vmem_bytes) {
  return fmt::format("is out of range: it spans {:#x} to {:#x}, and VMEM is {:#x} to {:#x}", begin,
                     end - 1, kVmemBase, kVmemBase + vmem_bytes - 1);
}

}  // namespace tpuvp
