#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tpuvp {

// What several options of the command line have in common.

// The parts between any of the separators, without their spaces.
std::vector<std::string> PartsOf(std::string_view text, std::string_view separators);

// A whole number from 0 to INT64_MAX, which may be written like 1e9.
std::optional<uint64_t> CountOf(const std::string& text);

// Those of a list such as "0,4-7", each once and in its order. Throws InputError naming `option`.
std::vector<int> ChipsListedIn(std::string_view text, int chip_count, const std::string& option);

}  // namespace tpuvp
