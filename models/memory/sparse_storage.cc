#include "models/memory/sparse_storage.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <cerrno>
#include <system_error>

namespace tpuvp {
namespace {

// Huge pages save most page faults on large tensors. Programs lay memory out from the bottom, so a
// small job on many chips stays below them.
constexpr uint64_t kHugePagesFromBytes = uint64_t{4} << 20;

}  // namespace

SparseStorage::~SparseStorage() {
  if (mapped()) munmap(data_, size_bytes_);
}

uint8_t* SparseStorage::Map() {
  void* const mapping = mmap(nullptr, size_bytes_, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) {
    throw std::system_error(
        errno, std::generic_category(),
        fmt::format("cannot reserve addresses for a memory of {} MiB (try --timing-only, fewer "
                    "chips or a smaller hbm.size_mib)",
                    size_bytes_ >> 20));
  }
  data_ = static_cast<uint8_t*>(mapping);
  if (size_bytes_ > kHugePagesFromBytes) {
    madvise(data_ + kHugePagesFromBytes, size_bytes_ - kHugePagesFromBytes, MADV_HUGEPAGE);
  }
  return data_;
}

}  // namespace tpuvp
