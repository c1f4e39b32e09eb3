#pragma once

#include <cstdint>

namespace tpuvp {

// Zero-filled bytes that take address space from their first use, and host memory only where they
// are written. They never move, so a DMI pointer stays good.
class SparseStorage {
 public:
  explicit SparseStorage(uint64_t size_bytes) : size_bytes_(size_bytes) {}
  SparseStorage(const SparseStorage&) = delete;
  SparseStorage& operator=(const SparseStorage&) = delete;
  ~SparseStorage();

  // Throws std::system_error if the host has no address space left.
  uint8_t* data() { return data_ != nullptr ? data_ : Map(); }
  uint64_t size_bytes() const { return size_bytes_; }
  bool mapped() const { return data_ != nullptr; }

 private:
  uint8_t* Map();

  uint64_t size_bytes_;
  uint8_t* data_ = nullptr;
};

}  // namespace tpuvp
