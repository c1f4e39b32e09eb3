#include "support/external_tool.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "support/input_error.h"
#include "support/input_file.h"
#include "support/output_file.h"

namespace tpuvp {
namespace {

constexpr uint64_t kMaxToolOutputBytes = 1 << 30;

std::string ErrorText(int error) { return std::generic_category().message(error); }

// A file without a name, which no way of ending leaves behind.
class CapturedStream {
 public:
  CapturedStream() : descriptor_(memfd_create("tool", MFD_CLOEXEC)) {
    if (descriptor_ < 0)
      throw std::system_error(errno, std::generic_category(), "cannot run a tool");
  }
  CapturedStream(const CapturedStream&) = delete;
  CapturedStream& operator=(const CapturedStream&) = delete;
  ~CapturedStream() { close(descriptor_); }

  int descriptor() const { return descriptor_; }
  std::string Text() const {
    return ReadInputFile(fmt::format("/proc/self/fd/{}", descriptor_), kMaxToolOutputBytes);
  }

 private:
  int descriptor_;
};

// In the child, which may only make system calls. Returns if one fails.
void BecomeTool(char* const* words, const char* folder, int out, int err) {
  // A long run must not outlive a study that was killed.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::signal(SIGPIPE, SIG_DFL);
  if (dup2(out, STDOUT_FILENO) < 0 || dup2(err, STDERR_FILENO) < 0 ||
      dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) < 0 || chdir(folder) != 0) {
    return;
  }
  execvp(words[0], words);
}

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
  WriteOutputFile(fmt::format("{}/{}", path_, name), text);
}

ToolResult RunTool(std::vector<std::string> command, const std::string& folder,
                   std::string_view package) {
  const CapturedStream out;
  const CapturedStream err;
  const CapturedStream start_error;  // Holds errno if the program did not start.
  std::vector<char*> words(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();

  const pid_t child = fork();
  if (child < 0)
    throw std::system_error(errno, std::generic_category(), "cannot run " + command[0]);
  if (child == 0) {
    BecomeTool(words.data(), folder.c_str(), out.descriptor(), err.descriptor());
    const int error = errno;
    _exit(write(start_error.descriptor(), &error, sizeof error) < 0 ? 126 : 127);
  }
  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  if (int error = 0; pread(start_error.descriptor(), &error, sizeof error, 0) > 0) {
    throw InputError(fmt::format("cannot run {}: {}; Debian has it in the package {}", command[0],
                                 ErrorText(error), package.empty() ? command[0] : package));
  }
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), out.Text(), err.Text()};
}

}  // namespace tpuvp
