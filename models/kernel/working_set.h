#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace tpuvp {

// Host memory that a chip is about to use. A large pod does not fit the host's caches, and fetching
// a chip's state all at once is several times quicker than missing it line by line. It is only a
// hint, so what it names may since have been freed.
class WorkingSet {
 public:
  void AddBytes(const void* first, size_t bytes) {
    if (bytes > 0 && bytes <= kMaxSpanBytes) spans_.push_back({first, bytes});
  }
  template <typename Object>
  void Add(const Object& object) {
    AddBytes(&object, sizeof object);
  }
  // With room for a few more.
  template <typename Element>
  void AddElements(const std::vector<Element>& elements) {
    const size_t count = std::min(elements.capacity(), elements.size() + kSpareElements);
    AddBytes(elements.data(), count * sizeof(Element));  // NOLINT(bugprone-sizeof-expression)
  }
  void Clear() { spans_.clear(); }

  void Prefetch() const {
    for (const Span& span : spans_) PrefetchBytes(span.first, span.bytes);
  }
  template <typename Object>
  static void PrefetchObject(const Object& object) {
    PrefetchBytes(&object, sizeof object);
  }
  static void PrefetchBytes(const void* first, size_t bytes) {
    const size_t skew = reinterpret_cast<uintptr_t>(first) % kLineBytes;
    const char* line = static_cast<const char*>(first) - skew;
    for (size_t done = 0; done < skew + bytes; done += kLineBytes) {
      __builtin_prefetch(line + done, /*rw=*/0, /*locality=*/2);
      // GCC takes a loop that only prefetches for one without effect, and drops it.
      __asm__ volatile("");
    }
  }

 private:
  static constexpr size_t kLineBytes = 64;
  static constexpr size_t kSpareElements = 4;
  // One window uses little of anything longer.
  static constexpr size_t kMaxSpanBytes = 8192;

  struct Span {
    const void* first;
    size_t bytes;
  };

  std::vector<Span> spans_;
};

}  // namespace tpuvp
