#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tpuvp {

std::string LowerCase(std::string_view text);
std::string UpperCase(std::string_view text);

// "; did you mean 'rows'?" if a candidate is a likely spelling of the word, otherwise "".
std::string DidYouMean(std::string_view word, const std::vector<std::string_view>& candidates);

// "a, b or c".
std::string Alternatives(const std::vector<std::string_view>& words);

}  // namespace tpuvp
