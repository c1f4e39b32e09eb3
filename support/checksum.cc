#include "support/checksum.h"

#include <zlib.h>

#include <fstream>
#include <string>

namespace tpuvp {

void Checksum::Add(std::string_view more) {
  bytes += more.size();
  crc32 = crc32_z(crc32, reinterpret_cast<const Bytef*>(more.data()), more.size());
}

std::optional<Checksum> ChecksumOfFile(const std::filesystem::path& path) {
  std::error_code missing;
  if (!is_regular_file(symlink_status(path, missing))) return std::nullopt;
  std::ifstream file(path, std::ios::binary);
  std::string buffer(1 << 16, '\0');
  Checksum sum;
  while (file.read(buffer.data(), buffer.size()).gcount() > 0) {
    sum.Add({buffer.data(), static_cast<size_t>(file.gcount())});
  }
  return file.eof() ? std::optional(sum) : std::nullopt;
}

}  // namespace tpuvp
