#pragma once

#include <filesystem>
#include <vector>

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

// Until a command has read its input, it cannot know whether to keep an earlier one's results or
// remove them. Meanwhile this holds them as NAME.older, where a kill leaves them, and when it is
// destroyed it puts back those that are still there.
class OlderFiles {
 public:
  // Leaves alone those of the files that are also `inputs`.
  explicit OlderFiles(const std::vector<std::filesystem::path>& files,
                      const std::vector<std::filesystem::path>& inputs = {});
  OlderFiles(const OlderFiles&) = delete;
  OlderFiles& operator=(const OlderFiles&) = delete;
  ~OlderFiles();

  // With any that a killed command left.
  void Remove() const;

 private:
  std::vector<std::filesystem::path> files_;
  std::vector<std::filesystem::path> held_;
};

// What an earlier run wrote in a folder, with the report first. None while a run holds the folder.
std::vector<std::filesystem::path> FilesOfAnEarlierRun(const std::filesystem::path& folder);

}  // namespace tpuvp
