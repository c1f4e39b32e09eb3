#include "models/memory/live_work.h"

#include <algorithm>

#include "models/arch/isa/memory_map.h"

namespace tpuvp {
namespace {

// At most 2^48, which is more than any memory holds.
uint64_t BytesInSet(const ByteSet& set) {
  double bytes = set.run_bytes;
  for (int axis = 0; axis < set.rank; ++axis) bytes *= set.axes[axis].count;
  return std::min(bytes, 0x1p48);
}

// A scatter leaves most of its operand as it was.
bool NeedsOldBytes(const Footprint& footprint) {
  return !footprint.is_write || footprint.is_indexed;
}

}  // namespace

void LiveWork::Follow(const Command& command, const Computation& compute) {
  footprints_.clear();
  AppendFootprints(command, shape_, footprints_);
  if (compute && IsLive()) return Compute(compute);
  for (const Footprint& footprint : footprints_) {
    if (footprint.is_write) known_->Forget(footprint.bytes);
  }
}

bool LiveWork::IsLive() const {
  const auto is_admitted = [this](const Footprint& footprint) {
    const ByteSet& set = footprint.bytes;
    return footprint.is_write ? budget_.AdmitsResult(set.address, set.end(), BytesInSet(set))
                              : budget_.AdmitsBytes(BytesInSet(set));
  };
  const auto is_ready = [this](const Footprint& footprint) {
    return !NeedsOldBytes(footprint) || known_->HasAll(footprint.bytes);
  };
  return !footprints_.empty() && std::all_of(footprints_.begin(), footprints_.end(), is_admitted) &&
         std::all_of(footprints_.begin(), footprints_.end(), is_ready);
}

void LiveWork::Compute(const Computation& compute) {
  // Left uninitialised, so that it takes host memory only where it is used.
  if (!run_.vmem_image) run_.vmem_image.reset(new uint8_t[vmem_bytes_]);
  uint8_t* const image = run_.vmem_image.get();
  for (const Footprint& footprint : footprints_) {
    budget_.Spend(BytesInSet(footprint.bytes));
    if (!NeedsOldBytes(footprint)) continue;
    ForEachRunOf(footprint.bytes, [&](uint64_t address) {
      known_->Read(address, image + (address - kVmemBase), footprint.bytes.run_bytes);
      return true;
    });
  }
  compute(image);
  for (const Footprint& footprint : footprints_) {
    if (!footprint.is_write) continue;
    ForEachRunOf(footprint.bytes, [&](uint64_t address) {
      known_->Write(address, image + (address - kVmemBase), footprint.bytes.run_bytes,
                    budget_.memory_bytes());
      return true;
    });
  }
}

}  // namespace tpuvp
