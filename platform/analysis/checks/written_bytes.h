#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <unordered_map>

#include "platform/analysis/checks/byte_overlap.h"

namespace tpuvp {

// Which bytes of one memory have ever been written. Only a page that is partly written has a
// bitmap.
class WrittenBytes {
 public:
  void Add(const ByteSet& bytes);
  // The first run of these bytes that was never written.
  std::optional<ByteRange> FindUnwritten(const ByteSet& bytes);

 private:
  static constexpr uint64_t kPageBytes = 1 << 14;
  static constexpr uint64_t kPageWords = kPageBytes / 64;

  struct Page {
    bool full() const { return full_words == kPageWords; }
    std::unique_ptr<std::array<uint64_t, kPageWords>> bits;
    uint64_t full_words = 0;
  };

  Page& PageAt(uint64_t address);
  bool SpansOnlyFullPages(const ByteSet& bytes);
  void AddRun(uint64_t begin, uint64_t end);
  // The first byte in the run that is written, or is not; `end` if there is none.
  uint64_t Find(bool written, uint64_t begin, uint64_t end);

  std::unordered_map<uint64_t, Page> pages_;
  uint64_t last_index_ = UINT64_MAX;
  Page* last_page_ = nullptr;
};

}  // namespace tpuvp
