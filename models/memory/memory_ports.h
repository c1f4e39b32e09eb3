#pragma once

#include <array>
#include <cstdint>

#include "models/arch/isa/memory_map.h"
#include "models/memory/bandwidth_shares.h"
#include "models/memory/memory_timing.h"

namespace tpuvp {

struct ChipConfig;

// Indexed by MemorySpace.
using MemorySizes = std::array<uint64_t, std::size(kMemoryWindows)>;

// The memories of a chip, and the ports that transfers compete for.
class MemoryPorts {
 public:
  static constexpr PortId kHbm = 0;
  static constexpr PortId kCoreLink = 1;

  explicit MemoryPorts(const ChipConfig& config);

  // `core` matters for scalar memory and VMEM.
  static PortId PortOf(MemorySpace space, int core, MemoryAccess access);
  static PortId AddressGeneratorOf(int core);

  const MemorySizes& sizes() const { return sizes_; }
  uint64_t SizeOf(MemorySpace space) const { return sizes_[static_cast<size_t>(space)]; }
  const MemoryTiming& TimingOf(MemorySpace space) const {
    return timings_[static_cast<size_t>(space)];
  }

 private:
  MemorySizes sizes_;
  std::array<MemoryTiming, std::size(kMemoryWindows)> timings_;
};

}  // namespace tpuvp
