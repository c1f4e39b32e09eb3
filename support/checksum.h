#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

namespace tpuvp {

// Tells whether a file still holds what was written to it.
struct Checksum {
  uint64_t bytes = 0;
  uint32_t crc32 = 0;

  void Add(std::string_view more);
  bool operator==(const Checksum& other) const {
    return bytes == other.bytes && crc32 == other.crc32;
  }
};

// Empty unless it is a regular file that can be read. A symbolic link is none.
std::optional<Checksum> ChecksumOfFile(const std::filesystem::path& path);

}  // namespace tpuvp
