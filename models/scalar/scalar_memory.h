#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "models/scalar/scalar_image.h"

namespace tpuvp {

// One core's scalar memory: the shared image, and its own copy of each page that it has written.
class ScalarMemory {
 public:
  // The interpreter's way to a page's bytes. Null sends an access the slow way, through the core.
  struct Shortcut {
    const uint8_t* read = nullptr;
    uint8_t* write = nullptr;
  };

  explicit ScalarMemory(ScalarImage& image);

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

  // One for each page that the memory holds whole.
  const std::vector<Shortcut>& shortcuts() const { return shortcuts_; }
  // The decoded code of a page. A write to the page may move it.
  Op* OpsOf(uint64_t page_index);

 private:
  Page& PageAt(uint64_t index) const { return own_[index] ? *own_[index] : image_.PageAt(index); }
  void UpdateShortcut(uint64_t index);

  ScalarImage& image_;
  std::vector<std::unique_ptr<Page>> own_;
  std::vector<bool> guarded_;
  bool any_guarded_ = false;
  std::vector<Shortcut> shortcuts_;
};

}  // namespace tpuvp
