#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tpuvp {

// Every core sees one address space. Scalar memory and VMEM are its own; CMEM and HBM are the
// chip's.
enum class MemorySpace : uint8_t { kScalar, kVmem, kCmem, kHbm };

// VMEM lies below 2^31, so that one `lui` reaches it and its addresses fit 32-bit fields.
inline constexpr uint64_t kVmemBase = 0x4000'0000;
inline constexpr uint64_t kCmemBase = 0x1'0000'0000;
inline constexpr uint64_t kHbmBase = 0x100'0000'0000;

struct MemoryWindow {
  MemorySpace space;
  std::string_view name;
  uint64_t base;
  uint64_t max_bytes;
};

inline constexpr MemoryWindow kMemoryWindows[] = {
    {MemorySpace::kScalar, "scalar memory", 0, kVmemBase},
    {MemorySpace::kVmem, "VMEM", kVmemBase, uint64_t{1} << 30},
    {MemorySpace::kCmem, "CMEM", kCmemBase, uint64_t{1} << 32},
    {MemorySpace::kHbm, "HBM", kHbmBase, uint64_t{1} << 40},
};

constexpr const MemoryWindow& WindowOf(MemorySpace space) {
  return kMemoryWindows[static_cast<size_t>(space)];
}

// The window that holds an address. The memory behind it may be smaller.
constexpr std::optional<MemorySpace> SpaceOf(uint64_t address) {
  for (const MemoryWindow& window : kMemoryWindows) {
    if (address - window.base < window.max_bytes) return window.space;
  }
  return std::nullopt;
}

}  // namespace tpuvp
