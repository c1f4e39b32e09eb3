#include "models/memory/sparse_storage.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "support/arithmetic.h"

namespace tpuvp {
namespace {

using Extent = SparseStorage::Extent;

// Extents begin and end at multiples of this. Only larger ones get huge pages, which save most page
// faults on large tensors but would cost a small job on many chips too much memory.
constexpr uint64_t kGranuleBytes = uint64_t{4} << 20;
constexpr uint64_t kHostPageBytes = 4096;

uint8_t* Mapped(void* mapping, uint64_t bytes) {
  if (mapping != MAP_FAILED) return static_cast<uint8_t*>(mapping);
  throw std::system_error(
      errno, std::generic_category(),
      fmt::format("out of memory for {} MiB of a chip's tensors (try --timing-only or fewer chips)",
                  bytes >> 20));
}

// Pages of zeros stay unwritten, and so take no memory.
void MoveInto(const Extent& to, const Extent& from) {
  for (uint64_t done = 0; done < from.bytes(); done += kHostPageBytes) {
    const uint8_t* const page = from.data + done;
    const uint64_t bytes = std::min(kHostPageBytes, from.bytes() - done);
    if (page[0] == 0 && std::memcmp(page, page + 1, bytes - 1) == 0) continue;
    std::memcpy(to.data + (from.first - to.first) + done, page, bytes);
  }
  munmap(from.data, from.bytes());
}

}  // namespace

SparseStorage::~SparseStorage() {
  for (const Extent& extent : extents_) munmap(extent.data, extent.bytes());
}

Extent SparseStorage::Cover(uint64_t offset, uint64_t bytes) {
  const uint64_t end = offset + std::max<uint64_t>(bytes, 1);
  for (const Extent& extent : extents_) {
    if (extent.first <= offset && end <= extent.end) return extent;
  }
  return Join(offset - offset % kGranuleBytes,
              std::min<uint64_t>(RoundUp(end, kGranuleBytes), size_bytes_));
}

// An extent grows upwards for free. To grow downwards it is copied, so it then at least doubles.
Extent SparseStorage::Join(uint64_t first, uint64_t end) {
  auto low = std::find_if(extents_.begin(), extents_.end(), [&](const Extent& extent) {
    return extent.end + extent.bytes() >= first;
  });
  const auto high =
      std::find_if(low, extents_.end(), [&](const Extent& extent) { return extent.first > end; });
  if (low != high) end = std::max(end, high[-1].end);
  Extent joined{first, end};
  auto moved = low;
  if (low != high && low->first <= first) {
    joined.first = low->first;
    joined.data =
        Mapped(mremap(low->data, low->bytes(), joined.bytes(), MREMAP_MAYMOVE), joined.bytes());
    ++moved;
  } else {
    if (low != high) {
      const uint64_t floor = low == extents_.begin() ? 0 : low[-1].end;
      joined.first -= std::min<uint64_t>(first - floor, RoundUp(low->bytes(), kGranuleBytes));
    }
    joined.data = Mapped(mmap(nullptr, joined.bytes(), PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
                         joined.bytes());
  }
  if (joined.bytes() > kGranuleBytes) {
    // Advice on a part splits the mapping, which mremap could then not grow.
    const uint64_t skipped = joined.bytes() == size_bytes_ ? kGranuleBytes : 0;
    madvise(joined.data + skipped, joined.bytes() - skipped, MADV_HUGEPAGE);
  }
  for (; moved != high; ++moved) MoveInto(joined, *moved);
  const bool has_moved = low != high;
  extents_.insert(extents_.erase(low, high), joined);
  if (has_moved) on_move_();
  return joined;
}

void SparseStorage::Read(uint64_t offset, uint8_t* data, uint64_t bytes) const {
  const uint64_t end = offset + bytes;
  uint64_t next = offset;
  for (const Extent& extent : extents_) {
    const uint64_t first = std::max(next, extent.first);
    const uint64_t last = std::min(end, extent.end);
    if (first >= last) continue;
    std::memset(data + (next - offset), 0, first - next);
    std::memcpy(data + (first - offset), extent.data + (first - extent.first), last - first);
    next = last;
  }
  std::memset(data + (next - offset), 0, end - next);
}

}  // namespace tpuvp
