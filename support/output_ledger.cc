#include "support/output_ledger.h"

#include <fmt/core.h>

#include <sstream>

#include "support/input_error.h"
#include "support/input_file.h"
#include "support/output_file.h"

namespace tpuvp {
namespace {

constexpr char kLedgerHeading[] = "# tpuvp files 1";
constexpr uint64_t kMaxLedgerBytes = 64 << 20;

}  // namespace

std::vector<LedgerEntry> ReadLedger(const std::filesystem::path& folder) {
  const std::string path = folder / kLedgerName;
  if (!std::filesystem::exists(path)) return {};
  std::istringstream lines(ReadInputText(path, kMaxLedgerBytes));
  std::string line;
  if (!std::getline(lines, line) || line.substr(0, line.find('\r')) != kLedgerHeading) {
    throw InputError(path, 1, "is damaged or needs a later tpuvp; choose another folder");
  }
  std::vector<LedgerEntry> entries;
  while (std::getline(lines, line)) {
    LedgerEntry& entry = entries.emplace_back();
    std::istringstream words(line);
    words >> entry.command >> entry.name >> entry.checksum.bytes >> entry.checksum.crc32;
    if (words && entry.name.find('/') == std::string::npos) continue;
    throw InputError(path, entries.size() + 1, "is damaged; empty the folder, or choose another");
  }
  return entries;
}

void WriteLedger(const std::filesystem::path& folder, const std::filesystem::path& work_folder,
                 const std::vector<LedgerEntry>& entries) {
  if (entries.empty()) return static_cast<void>(std::filesystem::remove(folder / kLedgerName));
  std::string text = fmt::format("{}\n", kLedgerHeading);
  for (const auto& [command, name, checksum] : entries) {
    text += fmt::format("{} {} {} {}\n", command, name, checksum.bytes, checksum.crc32);
  }
  WriteOutputFile(work_folder / kLedgerName, text);
  std::filesystem::rename(work_folder / kLedgerName, folder / kLedgerName);
}

}  // namespace tpuvp
