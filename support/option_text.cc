#include "support/option_text.h"

#include <fmt/core.h>

#include <cmath>
#include <cstdlib>

#include "support/input_error.h"

namespace tpuvp {

std::vector<std::string> PartsOf(std::string_view text, std::string_view separators) {
  std::vector<std::string> parts(1);
  for (const char letter : text) {
    if (separators.find(letter) != std::string_view::npos) {
      parts.emplace_back();
    } else if (letter != ' ') {
      parts.back() += letter;
    }
  }
  return parts;
}

std::optional<uint64_t> CountOf(const std::string& text) {
  char* end = nullptr;
  const long double count = std::strtold(text.c_str(), &end);
  const bool is_count = count >= 0 && count <= INT64_MAX && count == std::floor(count);
  if (text.empty() || *end != '\0' || !is_count) return std::nullopt;
  return count;
}

std::vector<int> ChipsListedIn(std::string_view text, int chip_count, const std::string& option) {
  std::vector<int> chips;
  std::vector<bool> is_listed(chip_count);
  for (const std::string& range : PartsOf(text, ",")) {
    const std::vector<std::string> ends = PartsOf(range, "-:");
    const std::optional<uint64_t> first = CountOf(ends.front());
    const std::optional<uint64_t> last = CountOf(ends.back());
    if (ends.size() > 2 || !first || !last || first > last || *last >= is_listed.size()) {
      throw InputError(option,
                       fmt::format("expected chips from 0 to {}, listed like 0,4-7, not '{}'",
                                   chip_count - 1, range));
    }
    for (uint64_t chip = *first; chip <= *last; ++chip) {
      if (!is_listed[chip]) chips.push_back(static_cast<int>(chip));
      is_listed[chip] = true;
    }
  }
  return chips;
}

}  // namespace tpuvp
