#pragma once

#include <array>
#include <cstdint>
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
  uint64_t base() const { return image_.base(); }
  uint64_t size_bytes() const { return image_.size_bytes(); }
  uint64_t end() const { return base() + size_bytes(); }
  bool Holds(uint64_t address, uint64_t bytes) const {
    return address - base() <= size_bytes() && bytes <= end() - address;
  }

  // All of these take a range that the memory holds.
  void Read(uint64_t address, void* data, uint64_t bytes) const;
  void Write(uint64_t address, const void* data, uint64_t bytes);
  bool Equals(uint64_t address, const void* data, uint64_t bytes) const;
  template <typename Value>
  Value At(uint64_t address) const {
    Value value;
    Read(address, &value, sizeof value);
    return value;
  }

  // From now on, the interpreter leaves every access to these pages to the core.
  void Guard(uint64_t address, uint64_t bytes);
  bool IsGuarded(uint64_t address, uint64_t bytes) const;
  // And to those that begin below this address.
  void set_null_bytes(uint64_t bytes) { null_bytes_ = bytes; }
  uint64_t null_bytes() const { return null_bytes_; }

  // The interpreter's way to memory. These fail if the core has to see the access.
  template <typename Value>
  bool QuickLoad(uint64_t address, Value& value) {
    const uint8_t* bytes = Shortcut(read_cache_, address, sizeof value);
    if (bytes == nullptr) return false;
    __builtin_memcpy(&value, bytes, sizeof value);
    return true;
  }
  template <typename Value>
  bool QuickStore(uint64_t address, Value value) {
    uint8_t* bytes = Shortcut(write_cache_, address, sizeof value);
    if (bytes == nullptr) return false;
    __builtin_memcpy(bytes, &value, sizeof value);
    return true;
  }
  // The page of an instruction, with its `code`, or null. A Write may drop that code.
  Page* QuickCodePage(uint64_t pc) {
    const CachedCode& cached = code_cache_[(pc >> kPageBits) % kCachedCodePages];
    return cached.number == pc >> kPageBits ? cached.page : CacheCodePage(pc);
  }
  // For any address in memory.
  Page& CodePage(uint64_t pc);

  enum class Undoing : uint8_t { kQuickStores, kAllWrites };
  // Between these, those writes can be undone. Any others stay.
  void BeginUndo(Undoing undoing = Undoing::kQuickStores);
  void Undo();
  void EndUndo() { keeps_undo_ = false; }

 private:
  static constexpr uint64_t kCachedPages = 64;
  static constexpr uint64_t kCachedCodePages = 16;
  static constexpr uint64_t kPagesInAGroup = 64;

  // The caches are direct-mapped. A page's number is its address over the page size.
  struct CachedData {
    uint64_t number = UINT64_MAX;
    uint8_t* bytes = nullptr;
  };
  struct CachedCode {
    uint64_t number = UINT64_MAX;
    Page* page = nullptr;
  };
  using DataCache = std::array<CachedData, kCachedPages>;
  struct OwnPage : Page {
    // Its place in `saved_`, if that place names it.
    size_t saved_at = 0;
  };
  struct SavedPage {
    uint64_t index;
    PageBytes bytes;
  };
  using PageGroup = std::array<std::unique_ptr<OwnPage>, kPagesInAGroup>;

  uint8_t* Shortcut(DataCache& cache, uint64_t address, uint64_t bytes) {
    // The last byte's page also tells whether the access crosses into it.
    const CachedData& cached = cache[(address >> kPageBits) % kCachedPages];
    if (__builtin_expect(cached.number != (address + bytes - 1) >> kPageBits, 0)) {
      return &cache == &write_cache_ ? CacheForWrite(address, bytes) : CacheForRead(address, bytes);
    }
    if (cached.bytes == nullptr) __builtin_unreachable();
    return cached.bytes + address % kPageBytes;
  }
  bool HasShortcut(uint64_t address, uint64_t bytes) const;
  [[gnu::noinline]] uint8_t* CacheForRead(uint64_t address, uint64_t bytes);
  [[gnu::noinline]] uint8_t* CacheForWrite(uint64_t address, uint64_t bytes);
  [[gnu::noinline]] Page* CacheCodePage(uint64_t pc);
  void Uncache(uint64_t index);

  // Pages count from the base.
  uint64_t IndexOf(uint64_t address) const { return (address - base()) >> kPageBits; }
  OwnPage* FindOwn(uint64_t index) const;
  OwnPage& Own(uint64_t index);
  Page& PageAt(uint64_t index) const;
  SavedPage* FindSaved(uint64_t index);
  void Save(uint64_t index, OwnPage& page);
  void DropCode(uint64_t index);

  ScalarImage& image_;
  // In two levels, since a pod has thousands of cores that each write a few pages.
  std::vector<std::unique_ptr<PageGroup>> own_;
  // By page; empty until one is.
  std::vector<bool> guarded_;
  uint64_t null_bytes_ = 0;
  bool keeps_undo_ = false;
  Undoing undoing_ = Undoing::kQuickStores;
  std::vector<SavedPage> saved_;
  DataCache read_cache_;
  DataCache write_cache_;
  std::array<CachedCode, kCachedCodePages> code_cache_;
};

}  // namespace tpuvp
