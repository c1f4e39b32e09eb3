#include "support/input_file.h"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "support/input_error.h"

namespace tpuvp {

std::string ReadInputFile(const std::string& path, uint64_t limit_bytes) {
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(path, error);
  if (error) throw InputError(path, "cannot read it: " + error.message());
  if (size > limit_bytes) {
    throw InputError(path, fmt::format("has {} bytes; the limit is {}", size, limit_bytes));
  }
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), size)) {
    throw InputError(path, "cannot read it: " + std::generic_category().message(errno));
  }
  return bytes;
}

std::string ReadInputText(const std::string& path, uint64_t limit_bytes) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::string text = ReadInputFile(path, limit_bytes);
  if (text.rfind("\xFF\xFE", 0) == 0 || text.rfind("\xFE\xFF", 0) == 0) {
    throw InputError(path, 1, "is not UTF-8 text but UTF-16; save it as UTF-8");
  }
  if (text.compare(0, kByteOrderMark.size(), kByteOrderMark) == 0) {
    text.erase(0, kByteOrderMark.size());
  }
  return text;
}

}  // namespace tpuvp
