#include "platform/analysis/profile/command_text.h"

#include <fmt/core.h>

#include <algorithm>

namespace tpuvp {

std::string BriefText(const Command& command) {
  const std::string whole = Describe(command);
  std::string text;
  for (std::string_view rest = whole; !rest.empty();) {
    const std::string_view word = rest.substr(0, rest.find(' '));
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
    const bool has_address = word.find("0x") != std::string_view::npos;
    if (has_address || word.find("=[]") != std::string_view::npos) continue;
    (text += text.empty() ? "" : " ") += word;
  }
  return text;
}

std::string TrafficText(const Work& work) {
  std::string text;
  const auto add = [&text](std::string_view verb, uint64_t bytes, std::string_view link,
                           std::string_view place) {
    if (bytes == 0) return;
    text += fmt::format("{}{} {} B {} {}", text.empty() ? "" : ", ", verb, bytes, link, place);
  };
  for (const MemoryWindow& memory : kMemoryWindows) {
    add("reads", work.bytes_read[static_cast<size_t>(memory.space)], "of", memory.name);
  }
  for (const MemoryWindow& memory : kMemoryWindows) {
    const uint64_t bytes = work.bytes_written[static_cast<size_t>(memory.space)];
    add("writes", bytes, work.remote_bytes > 0 ? "of another chip's" : "of", memory.name);
  }
  return text.empty() ? "moves no bytes" : text;
}

}  // namespace tpuvp
