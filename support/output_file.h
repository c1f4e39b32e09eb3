#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>

namespace tpuvp {

// A file that appears under its name only once it is whole. Every failure, such as a full disk,
// throws std::system_error naming the file.
class OutputFile {
 public:
  static constexpr std::string_view kPartialSuffix = ".partial";

  explicit OutputFile(std::filesystem::path path);
  // Without a Commit, leaves whatever had the name before.
  ~OutputFile();

  void Write(std::string_view bytes);
  // Of what has been written, for a scratch file.
  void Read(uint64_t offset, void* to, size_t bytes);
  void Commit();

 private:
  void Check(bool succeeded) const;

  std::filesystem::path path_;
  std::filesystem::path partial_path_;  // Empty for a device or pipe, which is written in place.
  std::unique_ptr<FILE, int (*)(FILE*)> file_{nullptr, std::fclose};
};

void WriteOutputFile(const std::filesystem::path& path, std::string_view bytes);

}  // namespace tpuvp
