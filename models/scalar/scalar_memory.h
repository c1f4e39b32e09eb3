#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "models/scalar/scalar_image.h"

namespace tpuvp {

// One core's scalar memory: the shared image, and its own copy of each page that it has written.
class ScalarMemory {
 public:
  explicit ScalarMemory(ScalarImage& image) : image_(image) {}

  // Forgets every write.
  void Restore();

  ScalarImage& image() const { return image_; }
  uint64_t size_bytes() const { return image_.size_bytes(); }
  bool Holds(uint64_t address, uint64_t bytes) const {
    return address <= size_bytes() && bytes <= size_bytes() - address;
  }

  // All of these take a range that the memory holds.
  void Read(uint64_t address, void* data, uint64_t bytes) const;
  void Write(uint64_t address, const void* data, uint64_t bytes);
  bool Equals(uint64_t address, const void* data, uint64_t bytes) const;
  uint32_t WordAt(uint64_t address) const;

  // From now on, the interpreter leaves every access to these pages to the core.
  void Guard(uint64_t address, uint64_t bytes);
  bool IsGuarded(uint64_t address, uint64_t bytes) const;

  // The interpreter's way to memory: where the bytes are on the host, or null if the core has to
  // see the access.
  uint8_t* Shortcut(uint64_t address, uint64_t bytes, bool is_write) {
    // The last byte's page also tells whether the access crosses into it.
    const CachedPage& cached = caches_[is_write][(address >> kPageBits) % kCachedPages];
    if (__builtin_expect(cached.index != (address + bytes - 1) >> kPageBits, 0)) {
      return CachePage(address, bytes, is_write);
    }
    return cached.bytes + address % kPageBytes;
  }
  // The decoded code of a page. A write to the page may move it.
  Op* OpsOf(uint64_t page_index);

 private:
  static constexpr uint64_t kCachedPages = 64;

  struct CachedPage {
    uint64_t index = UINT64_MAX;
    uint8_t* bytes = nullptr;
  };

  Page& PageAt(uint64_t index) const;
  uint8_t* CachePage(uint64_t address, uint64_t bytes, bool is_write);
  void Uncache(uint64_t index);

  ScalarImage& image_;
  std::map<uint64_t, std::unique_ptr<Page>> own_;
  // By page; empty until one is.
  std::vector<bool> guarded_;
  // For reads and for writes, direct-mapped.
  std::array<std::array<CachedPage, kCachedPages>, 2> caches_;
  // What OpsOf gave last.
  uint64_t code_index_ = UINT64_MAX;
  Op* code_ = nullptr;
};

}  // namespace tpuvp
