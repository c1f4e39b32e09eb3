#include "platform/system/huge_heap.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdint>
#include <cstdlib>

namespace tpuvp {
namespace {

constexpr size_t kHugePageBytes = 2 << 20;
// glibc's own: its default, and the most that it raises the threshold to until mallopt is called.
constexpr int kTopPadBytes = 128 << 10;
constexpr int kMmapThresholdBytes = 32 << 20;

}  // namespace

void GrowHeapInHugePages(size_t bytes) {
  char* const old_end = static_cast<char*>(sbrk(0));
  mallopt(M_MMAP_THRESHOLD, kMmapThresholdBytes);
  mallopt(M_TRIM_THRESHOLD, -1);
  mallopt(M_TOP_PAD, static_cast<int>(std::min<size_t>(bytes, INT_MAX)));
  // More than is free, so that the heap has to grow.
  void* volatile block = std::malloc(mallinfo2().fordblks + 1);
  std::free(block);
  mallopt(M_TOP_PAD, kTopPadBytes);

  char* const first = old_end + -reinterpret_cast<uintptr_t>(old_end) % kHugePageBytes;
  char* const end = static_cast<char*>(sbrk(0));
  if (first < end) madvise(first, end - first, MADV_HUGEPAGE);
}

}  // namespace tpuvp
