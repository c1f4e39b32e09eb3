#include "support/external_tool.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>

#include "support/input_error.h"
#include "support/input_file.h"

namespace tpuvp {
namespace {

constexpr uint64_t kMaxToolOutputBytes = 1 << 28;
constexpr char kOut[] = "tool.out";
constexpr char kErr[] = "tool.err";

std::string ErrorText(int error) { return std::generic_category().message(error); }

}  // namespace

TemporaryFolder::TemporaryFolder(const std::filesystem::path& parent)
    : path_((parent / "tpuvp-XXXXXX").string()) {
  if (!mkdtemp(path_.data())) throw InputError(path_, "cannot make it: " + ErrorText(errno));
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TemporaryFolder::Read(const std::string& name) const {
  return ReadInputFile(path_ + '/' + name, kMaxToolOutputBytes);
}

void TemporaryFolder::Write(std::string_view name, std::string_view text) const {
  const std::string file = fmt::format("{}/{}", path_, name);
  std::ofstream stream(file, std::ios::binary);
  if (!(stream << text).flush()) throw InputError(file, "cannot write it: " + ErrorText(errno));
}

ToolResult RunTool(std::vector<std::string> command, const std::string& folder,
                   std::string_view package) {
  const TemporaryFolder streams;
  std::vector<char*> words(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();

  posix_spawn_file_actions_t setup;
  posix_spawn_file_actions_init(&setup);
  posix_spawn_file_actions_addopen(&setup, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  for (const auto& [stream, name] : {std::pair(STDOUT_FILENO, kOut), {STDERR_FILENO, kErr}}) {
    const std::string file = streams.path() + '/' + name;
    posix_spawn_file_actions_addopen(&setup, stream, file.c_str(), O_WRONLY | O_CREAT, 0600);
  }
  posix_spawn_file_actions_addchdir_np(&setup, folder.c_str());
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], &setup, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&setup);
  if (error != 0) {
    throw InputError(fmt::format("cannot run {}: {}; Debian has it in the package {}", command[0],
                                 ErrorText(error), package.empty() ? command[0] : package));
  }
  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), streams.Read(kOut),
          streams.Read(kErr)};
}

}  // namespace tpuvp
