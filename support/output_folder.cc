#include "support/output_folder.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>

#include "support/input_error.h"

namespace tpuvp {
namespace {

namespace fs = std::filesystem;

constexpr const char* kOlderSuffix = ".older";

// With what a killed run leaves of them.
constexpr const char* kFilesOfARun =
    "@(report.json|report.html|timeline.pftrace|"
    "result+([0-9]).npy|dump+([0-9]).npy|wave.@(vcd|fst|gtkw)|commands.log|gdb.elf)"
    "?(.partial|.changes.partial)?(.older)";

bool IsOfARun(const fs::path& file) {
  if (fnmatch("layers.csv?(.older)", file.filename().c_str(), FNM_EXTMATCH) != 0) {
    return fnmatch(kFilesOfARun, file.filename().c_str(), FNM_EXTMATCH) == 0;
  }
  // Users give their own layer tables this name too.
  std::string header;
  std::getline(std::ifstream(file), header);
  return header.rfind("name,macs,cycles,", 0) == 0;
}

// The report vouches for the other files, so it goes first and is written last.
std::vector<fs::path> FilesOfARun(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const fs::path& file : fs::directory_iterator(folder)) {
    if (IsOfARun(file)) files.push_back(file);
  }
  std::partition(files.begin(), files.end(),
                 [](const fs::path& file) { return file.filename() == "report.json"; });
  return files;
}

int OpenFolder(const fs::path& path) {
  return open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

bool TryToLock(int folder) { return flock(folder, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

fs::path OlderName(fs::path file) { return file += kOlderSuffix; }

}  // namespace

OutputFolder::OutputFolder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (!error && access(path.c_str(), R_OK | W_OK) != 0)
    error.assign(errno, std::generic_category());
  if (error) throw InputError(path, "cannot write results there: " + error.message());

  lock_ = OpenFolder(path);
  if (!TryToLock(lock_)) {
    close(lock_);
    throw InputError(path, "another run is writing there; give each its own --out");
  }
  for (const fs::path& file : FilesOfARun(path)) fs::remove(file);
}

OutputFolder::~OutputFolder() { close(lock_); }

OlderFiles::OlderFiles(const std::vector<fs::path>& files, const std::vector<fs::path>& inputs)
    : files_(files) {
  // A folder that cannot be written is reported when the command comes to write there.
  std::error_code ignored;
  for (const fs::path& file : files) {
    const auto is_file = [&](const fs::path& input) {
      return fs::equivalent(input, file, ignored);
    };
    if (file.extension() == kOlderSuffix || !fs::is_regular_file(file, ignored) ||
        std::any_of(inputs.begin(), inputs.end(), is_file)) {
      continue;
    }
    fs::rename(file, OlderName(file), ignored);
    held_.push_back(file);
  }
}

OlderFiles::~OlderFiles() {
  std::error_code removed;
  for (auto file = held_.rbegin(); file != held_.rend(); ++file) {
    fs::rename(OlderName(*file), *file, removed);
  }
}

void OlderFiles::Remove() const {
  for (const fs::path& file : files_) fs::remove(OlderName(file));
}

std::vector<fs::path> FilesOfAnEarlierRun(const fs::path& folder) {
  const int lock = OpenFolder(folder);
  if (lock < 0) return {};
  const bool is_free = TryToLock(lock);
  close(lock);
  return is_free ? FilesOfARun(folder) : std::vector<fs::path>();
}

}  // namespace tpuvp
