#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "support/checksum.h"

namespace tpuvp {

// A folder's list of the files that commands have written there.
inline constexpr char kLedgerName[] = ".tpuvp-files";

struct LedgerEntry {
  std::string command;  // One word.
  std::string name;
  Checksum checksum;
};

// Empty if the folder has none. Throws InputError if it is damaged or of a later version.
std::vector<LedgerEntry> ReadLedger(const std::filesystem::path& folder);

// Without entries, removes it. Throws std::system_error.
void WriteLedger(const std::filesystem::path& folder, const std::filesystem::path& work_folder,
                 const std::vector<LedgerEntry>& entries);

}  // namespace tpuvp
