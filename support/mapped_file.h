#pragma once

#include <string>
#include <string_view>

namespace tpuvp {

// The bytes of a regular file, which are read only where they are used.
class MappedFile {
 public:
  // Throws InputError.
  explicit MappedFile(const std::string& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return bytes_; }

 private:
  std::string_view bytes_ = "";
};

}  // namespace tpuvp
