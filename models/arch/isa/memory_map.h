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

// The host's memory, from its address 0. Only a tpu.dma reaches it, over the host link.
inline constexpr uint64_t kHostBase = uint64_t{1} << 56;
inline constexpr uint64_t kHostBytes = uint64_t{1} << 56;
constexpr bool IsOnHost(uint64_t address) { return address - kHostBase < kHostBytes; }

// Where scalar memory starts for a program that is linked there, as most RISC-V boards have it.
inline constexpr uint64_t kHighScalarBase = 0x8000'0000;

// The registers of a core's CLINT, where QEMU's `virt` board has those of hart 0.
inline constexpr uint64_t kClintMsip = 0x200'0000;
inline constexpr uint64_t kClintMtimecmp = 0x200'4000;
inline constexpr uint64_t kClintMtime = 0x200'bff8;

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

inline constexpr MemoryWindow kHighScalarWindow = {MemorySpace::kScalar, "scalar memory",
                                                   kHighScalarBase, kVmemBase};

// The window that holds an address, or null. The memory behind it may be smaller.
constexpr const MemoryWindow* WindowAt(uint64_t address) {
  for (const MemoryWindow& window : kMemoryWindows) {
    if (address - window.base < window.max_bytes) return &window;
  }
  return address - kHighScalarBase < kHighScalarWindow.max_bytes ? &kHighScalarWindow : nullptr;
}

constexpr std::optional<MemorySpace> SpaceOf(uint64_t address) {
  const MemoryWindow* window = WindowAt(address);
  if (window == nullptr) return std::nullopt;
  return window->space;
}

}  // namespace tpuvp
