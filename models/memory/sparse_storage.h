#pragma once

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

namespace tpuvp {

// Zero-filled bytes that take address space only around what is used, and host memory only where
// they are written.
class SparseStorage {
 public:
  // Bytes that are contiguous in the host's memory.
  struct Extent {
    uint64_t first = 0;
    uint64_t end = 0;
    uint8_t* data = nullptr;

    uint64_t bytes() const { return end - first; }
  };

  // `on_move` is called when earlier pointers become invalid.
  SparseStorage(uint64_t size_bytes, std::function<void()> on_move)
      : size_bytes_(size_bytes), on_move_(std::move(on_move)) {}
  SparseStorage(const SparseStorage&) = delete;
  SparseStorage& operator=(const SparseStorage&) = delete;
  ~SparseStorage();

  uint64_t size_bytes() const { return size_bytes_; }

  // The range must lie within the storage. These two throw std::system_error if the host has no
  // address space left.
  Extent Cover(uint64_t offset, uint64_t bytes);
  uint8_t* At(uint64_t offset, uint64_t bytes) {
    const Extent extent = Cover(offset, bytes);
    return extent.data + (offset - extent.first);
  }
  // Takes no address space.
  void Read(uint64_t offset, uint8_t* data, uint64_t bytes) const;

 private:
  Extent Join(uint64_t first, uint64_t end);

  uint64_t size_bytes_;
  std::function<void()> on_move_;
  std::vector<Extent> extents_;  // In order, and apart.
};

}  // namespace tpuvp
