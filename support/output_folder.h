#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "support/output_ledger.h"

namespace tpuvp {

struct FolderUser {
  std::string command;  // "run"
  // All that it may read. These are never moved, removed or replaced.
  std::vector<std::filesystem::path> inputs;
  // Names the command's files in a folder whose ledger does not, as a release without one left it.
  std::function<std::vector<std::string>(const std::filesystem::path& folder)> recognise;
};

// One command's hold on its output folder. It removes or replaces only what the folder's ledger
// shows that tpuvp wrote and nobody has changed since.
//
// A command claims its names, writes drafts, calls RemoveOlder, and publishes them. Until
// RemoveOlder its earlier results are held as NAME.older: a kill leaves them so, where they cannot
// pass for new ones, and any other end puts them back.
class OutputFolder {
 public:
  // Creates the folder. Throws InputError if it cannot be written, or another command holds it.
  OutputFolder(std::filesystem::path path, FolderUser user);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder();

  const std::filesystem::path& path() const { return path_; }
  // For drafts and scratch files. This object removes it, or after a kill the next one does.
  const std::filesystem::path& drafts() const { return drafts_; }

  // Throws InputError if a name is that of an input, or of a file that is not tpuvp's.
  void Claim(const std::vector<std::string>& names);
  void RemoveOlder();
  // Moves those of the drafts that exist into the folder, in order, and returns their paths.
  std::vector<std::string> Publish(const std::vector<std::string>& names);

 private:
  void Lock();
  void Survey();
  void Release();
  bool IsInput(const std::string& name) const;
  bool IsListed(const std::string& name) const;
  bool IsAsWritten(const std::string& name, const std::filesystem::path& file) const;
  void CheckReplaceable(const std::string& name) const;
  void SetAside(const std::string& name);

  const std::filesystem::path path_;
  const std::filesystem::path drafts_;
  const FolderUser user_;
  std::vector<std::filesystem::path> created_;  // Innermost first.
  int lock_ = -1;
  std::vector<LedgerEntry> ledger_;
  std::vector<std::string> held_;
  std::vector<std::filesystem::path> obsolete_;  // Removed with those that are held.
};

}  // namespace tpuvp
