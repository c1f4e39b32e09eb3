#include "tests/support/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <system_error>

#include "tests/support/files.h"

namespace tpuvp {

ProcessResult RunProcess(const std::vector<std::string>& command) {
  const ScratchFolder folder;
  const std::filesystem::path out = folder.Write("out", "");
  const std::filesystem::path err = folder.Write("err", "");
  std::vector<char*> words;
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, out.c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, err.c_str(), O_WRONLY, 0);
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], &files, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw std::system_error(error, std::generic_category(), command[0]);

  int status = 0;
  waitpid(child, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), ContentsOf(out),
          ContentsOf(err)};
}

ProcessResult RunTpuvp(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), BuildFolder() / "tpuvp");
  return RunProcess(arguments);
}

}  // namespace tpuvp
