#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace tpuvp {

std::filesystem::path SourceFolder();
std::filesystem::path BuildFolder();

std::string ContentsOf(const std::filesystem::path& path);

// A temporary folder that is removed with this object.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path Write(std::string_view name, std::string_view contents) const;

 private:
  std::filesystem::path path_;
};

}  // namespace tpuvp
