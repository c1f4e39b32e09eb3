#include "models/kernel/vmem_use.h"

#include <algorithm>

#include "models/kernel/entry.h"
#include "support/arithmetic.h"

namespace tpuvp {
namespace {

constexpr int64_t kVmemPageBytes = 4096;
constexpr uint32_t kUntouched = UINT32_MAX;

}  // namespace

VmemUse::VmemUse(const ChipConfig& chip)
    : vector_shape_{static_cast<int>(chip.vector.lanes), static_cast<int>(chip.vector.sublanes)},
      vmem_bytes_(chip.vmem.size_kib * 1024) {}

void VmemUse::Add(const Command& command) {
  footprints_.clear();
  AppendFootprints(command, vector_shape_, footprints_);
  const uint32_t region = command.region < kUntouched ? command.region : 0;
  std::vector<uint32_t>& pages = pages_[(command.id.core - 1) % pages_.size()];
  for (const Footprint& footprint : footprints_) {
    const bool is_own = footprint.peer == kThisCore || footprint.peer == command.id.core;
    if (!is_own || SpaceOf(footprint.bytes.address) != MemorySpace::kVmem) continue;
    const size_t end =
        CeilDiv(std::min(footprint.bytes.end() - kVmemBase, vmem_bytes_), kVmemPageBytes);
    if (pages.size() < end) pages.resize(end, kUntouched);
    for (size_t page = (footprint.bytes.address - kVmemBase) / kVmemPageBytes; page < end; ++page) {
      pages[page] = std::min(pages[page], region);
    }
  }
}

void VmemUse::AddTo(RegionTable& regions) const {
  const auto touched = [](const std::vector<uint32_t>& pages) {
    return pages.size() - std::count(pages.begin(), pages.end(), kUntouched);
  };
  for (const uint32_t region : pages_[touched(pages_[1]) > touched(pages_[0]) ? 1 : 0]) {
    if (region != kUntouched) regions[region].vmem_bytes += kVmemPageBytes;
  }
}

}  // namespace tpuvp
