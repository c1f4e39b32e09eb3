#include "traces/fst_converter.h"

#include <endian.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <string>
#include <vector>

#include "traces/output_file.h"

namespace tpuvp {
namespace {

namespace fs = std::filesystem;

bool RunConverter(std::vector<std::string> words) {
  words.insert(words.begin(), "vcd2fst");
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  return error == 0 && waitpid(child, &status, 0) == child && status == 0;
}

// The converter ignores failed writes. An FST is a chain of blocks, each a type and a big-endian
// length that counts itself, and the last is the hierarchy.
bool IsWhole(const fs::path& fst) {
  constexpr int kHierarchyLz4 = 6;
  constexpr int kHierarchyLz4Twice = 7;
  std::ifstream file(fst, std::ios::binary | std::ios::ate);
  const auto size = static_cast<uint64_t>(file.tellg());
  int type = 0;
  for (uint64_t offset = 0, length = 0; offset < size; offset += 1 + length) {
    type = file.seekg(offset).get();
    file.read(reinterpret_cast<char*>(&length), sizeof length);
    length = be64toh(length);
    if (!file || length < sizeof length || length >= size - offset) return false;
  }
  return type == kHierarchyLz4 || type == kHierarchyLz4Twice;
}

}  // namespace

bool HasFstConverter() { return RunConverter({"--help"}); }

void ConvertToFst(const fs::path& vcd, const fs::path& fst) {
  const fs::path partial = fst.string() + std::string(OutputFile::kPartialSuffix);
  if (RunConverter({"-v", fs::absolute(vcd), "-f", fs::absolute(partial)}) && IsWhole(partial)) {
    return fs::rename(partial, fst);
  }
  fs::remove(partial);
  throw std::runtime_error(fst.string() + ": vcd2fst could not write it; is the disk full?");
}

}  // namespace tpuvp
