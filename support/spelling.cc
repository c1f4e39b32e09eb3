#include "support/spelling.h"

#include <algorithm>
#include <cctype>
#include <numeric>

namespace tpuvp {
namespace {

constexpr size_t kLongestWord = 100;

size_t EditDistance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (letter != to[i - 1]);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string LowerCase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = std::tolower(static_cast<unsigned char>(letter));
  return lower;
}

std::string UpperCase(std::string_view text) {
  std::string upper(text);
  for (char& letter : upper) letter = std::toupper(static_cast<unsigned char>(letter));
  return upper;
}

std::string DidYouMean(std::string_view word, const std::vector<std::string_view>& candidates) {
  if (word.empty() || word.size() > kLongestWord) return "";
  const std::string lower = LowerCase(word);
  std::string_view best;
  size_t best_distance = word.size() / 3 + 2;
  for (const std::string_view candidate : candidates) {
    // A name with its unit or its table left off is as near as a slip of the finger.
    const bool is_part = lower.size() > 3 && candidate.find(lower) != std::string_view::npos;
    size_t distance = EditDistance(lower, LowerCase(candidate));
    if (is_part) distance = std::min<size_t>(distance, 2);
    if (distance < best_distance && distance < std::max(word.size(), candidate.size())) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best.empty() ? "" : "; did you mean '" + std::string(best) + "'?";
}

std::string Alternatives(const std::vector<std::string_view>& words) {
  std::string text;
  for (size_t i = 0; i < words.size(); ++i) {
    if (i > 0) text += i + 1 < words.size() ? ", " : " or ";
    text += words[i];
  }
  return text;
}

}  // namespace tpuvp
