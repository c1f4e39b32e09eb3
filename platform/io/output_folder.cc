#include "platform/io/output_folder.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <unistd.h>

#include <string>

#include <fstream>

#include "models/arch/input_error.h"

namespace tpuvp {
namespace {

namespace fs = std::filesystem;

// With what a killed run leaves of them.
constexpr const char* kFilesOfARun =
    "@(report.json|report.html|timeline.pftrace|"
    "result+([0-9]).npy|dump+([0-9]).npy|wave.@(vcd|fst|gtkw)|commands.log)"
    "?(.partial|.changes.partial)";

// Users give their own layer tables this name too.
void RemoveLayersOfARun(const fs::path& path) {
  std::string header;
  std::getline(std::ifstream(path), header);
  if (header.rfind("name,macs,cycles,", 0) == 0) fs::remove(path);
}

}  // namespace

OutputFolder::OutputFolder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (!error && access(path.c_str(), R_OK | W_OK) != 0)
    error.assign(errno, std::generic_category());
  if (error) throw InputError(path, "cannot write results there: " + error.message());

  lock_ = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(lock_);
    throw InputError(path, "another run is writing there; give each its own --out");
  }
  // The report vouches for the other files, so it goes first and is written last.
  fs::remove(path / "report.json");
  RemoveLayersOfARun(path / "layers.csv");
  for (const fs::directory_entry& file : fs::directory_iterator(path)) {
    if (fnmatch(kFilesOfARun, file.path().filename().c_str(), FNM_EXTMATCH) == 0) fs::remove(file);
  }
}

OutputFolder::~OutputFolder() { close(lock_); }

}  // namespace tpuvp
