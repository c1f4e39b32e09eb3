#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace tpuvp {

// A new folder that is removed with this object. Failures throw InputError.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(
      const std::filesystem::path& parent = std::filesystem::temp_directory_path());
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }
  std::string Read(const std::string& name) const;
  void Write(std::string_view name, std::string_view text) const;

 private:
  std::string path_;
};

struct ToolResult {
  int status = 0;  // The exit status, or 128 plus the signal that killed it.
  std::string out;
  std::string err;

  bool succeeded() const { return status == 0; }
};

// Runs a program from PATH in the folder, with no shell and no input; it is killed if this process
// is. If there is none, throws an InputError that names its Debian package, which by default is
// called as the program is.
ToolResult RunTool(std::vector<std::string> command, const std::string& folder = ".",
                   std::string_view package = "");

}  // namespace tpuvp
