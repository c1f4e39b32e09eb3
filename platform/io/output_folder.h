#pragma once

#include <filesystem>

namespace tpuvp {

// A run's hold on its output folder. Taking it removes what an earlier run wrote there, and nothing
// else, so that no old file can pass for a new one however this run ends.
class OutputFolder {
 public:
  // Creates the folder. Throws InputError if it cannot be written, or another run holds it.
  explicit OutputFolder(const std::filesystem::path& path);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder();

 private:
  int lock_ = -1;
};

}  // namespace tpuvp
