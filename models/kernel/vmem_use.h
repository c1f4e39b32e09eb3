#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "models/arch/isa/footprint.h"
#include "models/kernel/counters.h"

namespace tpuvp {

struct ChipConfig;
struct Command;

// The pages of VMEM that the commands of one chip have touched. Each counts for the lowest region
// that touched it, so the order of commands cannot matter.
class VmemUse {
 public:
  explicit VmemUse(const ChipConfig& chip);

  void Add(const Command& command);
  // Those of the core that has touched more.
  void AddTo(RegionTable& regions) const;

 private:
  VectorShape vector_shape_;
  uint64_t vmem_bytes_;
  // By core and page: a region, or kUntouched.
  std::array<std::vector<uint32_t>, 2> pages_;
  std::vector<Footprint> footprints_;
};

}  // namespace tpuvp
