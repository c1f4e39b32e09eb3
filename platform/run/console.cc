#include "platform/run/console.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <system_error>

namespace tpuvp {
namespace {

constexpr size_t kLongestHeldLine = 1 << 16;

}  // namespace

void Console::Write(const ConsoleWrite& write) {
  std::string& line = unfinished_[{write.chip, write.core, write.descriptor}];
  for (const char letter : write.text) {
    if (tags_ && line.empty()) {
      line = fmt::format("[chip {} core {} cycle {}] ", write.chip, write.core, write.cycle);
    }
    line += letter;
    if (letter != '\n' && line.size() < kLongestHeldLine) continue;
    Print(write.descriptor, line);
    line.clear();
  }
}

void Console::Finish() {
  for (const auto& [source, line] : unfinished_) {
    if (!line.empty()) Print(std::get<2>(source), line + '\n');
  }
  unfinished_.clear();
  std::fflush(stdout);
}

void Console::Print(int descriptor, const std::string& text) {
  FILE* const stream = descriptor == 2 ? stderr : stdout;
  std::fwrite(text.data(), 1, text.size(), stream);
  // Firmware that never stops printing would otherwise outlive its reader.
  if (std::ferror(stream) != 0) {
    throw std::system_error(errno, std::generic_category(),
                            "the program's output: cannot write it");
  }
  if (found()) return;
  recent_ += text;
  found_ = recent_.find(sought_) != std::string::npos;
  recent_.erase(0, recent_.size() - std::min(recent_.size(), sought_.size()));
}

}  // namespace tpuvp
