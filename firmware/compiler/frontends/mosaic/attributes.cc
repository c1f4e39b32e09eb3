#include "firmware/compiler/frontends/mosaic/attributes.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "firmware/compiler/frontends/stablehlo/literals.h"

namespace tpuvp::compiler::mosaic {
namespace {

// Far more than any memory has, and far less than would overflow.
constexpr int64_t kLargestNumber = int64_t{1} << 40;

bool AppendNumbers(const Attribute& attribute, std::vector<int64_t>& numbers) {
  for (const Attribute& item : attribute.items) {
    if (!AppendNumbers(item, numbers)) return false;
  }
  const std::string_view word = attribute.text;
  if (word.empty() || word == "array" || word == "i32" || word == "i64" || word[0] == '#')
    return true;
  int64_t& number = numbers.emplace_back(word == "true");
  if (word == "true" || word == "false") return true;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  return error == std::errc() && end == word.data() + word.size() &&
         (number == kDynamicBound || (number >= 0 && number <= kLargestNumber));
}

}  // namespace

std::vector<int64_t> NumbersOf(const Attributes& attributes, std::string_view key,
                               const KernelWriter& writer) {
  std::vector<int64_t> numbers;
  const Attribute* attribute = FindKey(attributes, key);
  if (attribute != nullptr && !AppendNumbers(*attribute, numbers)) {
    writer.Fail(fmt::format("{} must hold numbers from 0 to 2^40", key));
  }
  return numbers;
}

std::optional<int64_t> NumberOf(const Attributes& attributes, std::string_view key,
                                const KernelWriter& writer) {
  const std::vector<int64_t> numbers = NumbersOf(attributes, key, writer);
  if (numbers.empty()) return std::nullopt;
  if (numbers.size() > 1 || numbers[0] < 0) writer.Fail(fmt::format("{} must be one number", key));
  return numbers[0];
}

std::string_view WordOf(const Attributes& attributes, std::string_view key) {
  const Attribute* attribute = FindKey(attributes, key);
  return attribute != nullptr ? LastWord(*attribute) : "";
}

Segments SegmentsLike(const Op& op, std::string_view pattern, const KernelWriter& writer) {
  std::optional<Segments> segments = SegmentsOf(op, pattern.size());
  const auto fits = [](char wanted, const std::vector<ValueId>& segment) {
    return wanted == '*' || segment.size() == 1 || (wanted == '?' && segment.empty());
  };
  writer.Require(segments && std::equal(pattern.begin(), pattern.end(), segments->begin(), fits),
                 "its operandSegmentSizes do not suit it");
  return std::move(*segments);
}

}  // namespace tpuvp::compiler::mosaic
