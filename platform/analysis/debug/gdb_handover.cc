#include "platform/analysis/debug/gdb_handover.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <system_error>
#include <vector>

namespace tpuvp {
namespace {

constexpr char kHandoverVariable[] = "TPUVP_GDB_HANDOVER";

}  // namespace

void RestartWith(const GdbHandover& handover) {
  std::vector<std::string> words;
  std::ifstream command_line("/proc/self/cmdline");
  for (std::string word; std::getline(command_line, word, '\0');) words.push_back(word);
  std::vector<char*> arguments(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();

  const std::string text = fmt::format("{} {} {}", handover.sockets.listener,
                                       handover.sockets.client, handover.selected_thread);
  setenv(kHandoverVariable, text.c_str(), 1);
  std::fflush(nullptr);
  execv(std::filesystem::read_symlink("/proc/self/exe").c_str(), arguments.data());
  throw std::system_error(errno, std::generic_category(), "cannot start the run again");
}

std::optional<GdbHandover> TakeGdbHandover() {
  const char* text = std::getenv(kHandoverVariable);
  if (text == nullptr) return std::nullopt;
  GdbHandover handover;
  std::istringstream(text) >> handover.sockets.listener >> handover.sockets.client >>
      handover.selected_thread;
  unsetenv(kHandoverVariable);
  return handover;
}

}  // namespace tpuvp
