#include "support/output_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "support/input_error.h"

namespace tpuvp {
namespace {

namespace fs = std::filesystem;

constexpr char kDraftsName[] = ".tpuvp-work";

fs::path OlderName(fs::path file) { return file += ".older"; }

// Even by a symbolic link that leads nowhere.
bool IsTaken(const fs::path& file) {
  std::error_code missing;
  return exists(symlink_status(file, missing));
}

template <typename Predicate>
void DropEntries(std::vector<LedgerEntry>& ledger, Predicate drops) {
  ledger.erase(std::remove_if(ledger.begin(), ledger.end(), drops), ledger.end());
}

}  // namespace

OutputFolder::OutputFolder(fs::path path, FolderUser user)
    : path_(std::move(path)), drafts_(path_ / kDraftsName), user_(std::move(user)) {
  Lock();
  try {
    fs::remove_all(drafts_);
    fs::create_directory(drafts_);
    Survey();
  } catch (...) {
    Release();
    throw;
  }
}

OutputFolder::~OutputFolder() { Release(); }

void OutputFolder::Lock() {
  for (fs::path part = path_; part.has_relative_path() && !IsTaken(part);
       part = part.parent_path()) {
    created_.push_back(part);
  }
  std::error_code error;
  fs::create_directories(path_, error);
  if (!error && access(path_.c_str(), R_OK | W_OK) != 0) {
    error.assign(errno, std::generic_category());
  }
  if (error) throw InputError(path_, "cannot write results there: " + error.message());

  lock_ = open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  // Some network file systems have no locks.
  if (flock(lock_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
  close(lock_);
  throw InputError(path_, "another command is writing there; give each a folder of its own");
}

void OutputFolder::Survey() {
  ledger_ = ReadLedger(path_);
  const auto is_own = [this](const LedgerEntry& entry) { return entry.command == user_.command; };
  if (user_.recognise && std::none_of(ledger_.begin(), ledger_.end(), is_own)) {
    for (const std::string& name : user_.recognise(path_)) {
      const std::optional<Checksum> checksum = ChecksumOfFile(path_ / name);
      if (checksum && !IsListed(name)) ledger_.push_back({user_.command, name, *checksum});
    }
  }
  // The report vouches for the other files, so it is published last and goes first.
  for (auto entry = ledger_.rbegin(); entry != ledger_.rend(); ++entry) {
    if (!is_own(*entry)) continue;
    const fs::path older = OlderName(path_ / entry->name);
    if (IsAsWritten(entry->name, older) && !IsInput(older.filename())) {
      obsolete_.push_back(older);
    }
    if (!IsInput(entry->name) && IsAsWritten(entry->name, path_ / entry->name)) {
      SetAside(entry->name);
    }
  }
}

void OutputFolder::Release() {
  std::error_code ignored;
  for (auto name = held_.rbegin(); name != held_.rend(); ++name) {
    if (!IsTaken(path_ / *name)) fs::rename(OlderName(path_ / *name), path_ / *name, ignored);
  }
  fs::remove_all(drafts_, ignored);
  for (const fs::path& folder : created_) rmdir(folder.c_str());  // Only if it is empty.
  close(lock_);
}

bool OutputFolder::IsInput(const std::string& name) const {
  return std::any_of(user_.inputs.begin(), user_.inputs.end(), [&](const fs::path& input) {
    std::error_code missing;
    return fs::equivalent(input, path_ / name, missing);
  });
}

bool OutputFolder::IsListed(const std::string& name) const {
  return std::any_of(ledger_.begin(), ledger_.end(),
                     [&](const LedgerEntry& entry) { return entry.name == name; });
}

bool OutputFolder::IsAsWritten(const std::string& name, const fs::path& file) const {
  if (!IsListed(name)) return false;
  const std::optional<Checksum> checksum = ChecksumOfFile(file);
  return std::any_of(ledger_.begin(), ledger_.end(), [&](const LedgerEntry& entry) {
    return entry.name == name && checksum == entry.checksum;
  });
}

void OutputFolder::CheckReplaceable(const std::string& name) const {
  const fs::path file = path_ / name;
  if (!IsTaken(file)) return;
  if (IsInput(name)) {
    throw InputError(file, "is an input and an output too; write to another folder");
  }
  if (IsAsWritten(name, file)) return;
  const std::string cause =
      IsListed(name) ? "has changed since tpuvp wrote it" : "was not written by tpuvp";
  throw InputError(file, cause + ", and is kept; move it, or write to another folder");
}

void OutputFolder::SetAside(const std::string& name) {
  const fs::path file = path_ / name;
  if (IsTaken(OlderName(file))) {
    obsolete_.push_back(file);
    return;
  }
  fs::rename(file, OlderName(file));
  held_.push_back(name);
}

void OutputFolder::Claim(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    CheckReplaceable(name);
    if (IsTaken(path_ / name)) SetAside(name);
  }
}

void OutputFolder::RemoveOlder() {
  for (const std::string& name : std::exchange(held_, {})) fs::remove(OlderName(path_ / name));
  for (const fs::path& file : std::exchange(obsolete_, {})) fs::remove(file);
  DropEntries(ledger_, [this](const LedgerEntry& entry) {
    return !IsTaken(path_ / entry.name) && !IsTaken(OlderName(path_ / entry.name));
  });
  WriteLedger(path_, drafts_, ledger_);
}

std::vector<std::string> OutputFolder::Publish(const std::vector<std::string>& names) {
  std::vector<std::string> written;
  for (const std::string& name : names) {
    const std::optional<Checksum> checksum = ChecksumOfFile(drafts_ / name);
    if (!checksum) continue;
    CheckReplaceable(name);
    DropEntries(ledger_, [&](const LedgerEntry& entry) { return entry.name == name; });
    ledger_.push_back({user_.command, name, *checksum});
    written.push_back(name);
  }
  // First, so that no kill leaves a file that the ledger lacks.
  WriteLedger(path_, drafts_, ledger_);
  for (std::string& name : written) {
    fs::rename(drafts_ / name, path_ / name);
    name = path_ / name;
  }
  return written;
}

}  // namespace tpuvp
