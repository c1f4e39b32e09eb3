#include "models/arch/isa/footprint.h"

#include <algorithm>

namespace tpuvp {
namespace {

constexpr uint64_t kMaxReachBytes = uint64_t{1} << 48;

}  // namespace

bool ByteSet::operator==(const ByteSet& other) const {
  return address == other.address && run_bytes == other.run_bytes && rank == other.rank &&
         std::equal(axes.begin(), axes.begin() + rank, other.axes.begin(),
                    [](Axis a, Axis b) { return a.count == b.count && a.stride == b.stride; });
}

ByteSetBuilder::ByteSetBuilder(uint64_t address, uint64_t run_bytes)
    : set_{address, run_bytes}, valid_(run_bytes > 0 && run_bytes <= kMaxReachBytes) {}

ByteSetBuilder& ByteSetBuilder::Repeat(uint64_t count, int64_t stride) {
  if (count == 0) valid_ = false;
  if (count <= 1 || stride == 0) return *this;
  const uint64_t step = stride < 0 ? 0 - static_cast<uint64_t>(stride) : stride;
  uint64_t reach = 0;
  if (__builtin_mul_overflow(count - 1, step, &reach) || reach > kMaxReachBytes) valid_ = false;
  if (stride < 0) set_.address -= reach;
  int place = set_.rank++;
  for (; place > 0 && set_.axes[place - 1].stride > step; --place) {
    set_.axes[place] = set_.axes[place - 1];
  }
  set_.axes[place] = {count, step};
  return *this;
}

bool ByteSetBuilder::Build(ByteSet& set) {
  if (!valid_ || set_.address > kMaxReachBytes) return false;
  set = {set_.address, set_.run_bytes};
  for (int i = 0; i < set_.rank; ++i) {
    const ByteSet::Axis axis = set_.axes[i];
    ByteSet::Axis* inner = set.rank > 0 ? &set.axes[set.rank - 1] : nullptr;
    if (inner == nullptr && axis.stride <= set.run_bytes) {
      set.run_bytes += (axis.count - 1) * axis.stride;
    } else if (inner != nullptr && axis.stride % inner->stride == 0 &&
               axis.stride <= inner->count * inner->stride) {
      inner->count += (axis.count - 1) * (axis.stride / inner->stride);
    } else {
      set.axes[set.rank++] = axis;
    }
  }
  return true;
}

void AppendFootprint(ByteSetBuilder bytes, Footprint footprint,
                     std::vector<Footprint>& footprints) {
  if (bytes.Build(footprint.bytes)) footprints.push_back(footprint);
}

}  // namespace tpuvp
