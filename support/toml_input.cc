#include "support/toml_input.h"

#include <fmt/core.h>

#include <sstream>

namespace tpuvp {
namespace {

// toml++ limits the nesting of arrays and inline tables, but recurses freely over dotted keys.
void CheckKeyDepth(std::string_view text, const std::string& file) {
  constexpr int kMaxDots = 256;
  int64_t line = 1;
  int dots = 0;
  for (const char letter : text) {
    line += letter == '\n';
    dots = letter == '\n' || letter == ',' ? 0 : dots + (letter == '.');
    if (dots > kMaxDots) {
      throw InputError(file, line, fmt::format("a key has more than {} parts", kMaxDots));
    }
  }
}

}  // namespace

toml::table ParseToml(std::string_view text, const std::string& file, int format) {
  if (text.find('\0') != std::string_view::npos) {
    throw InputError(file, "is not UTF-8 text; if it is UTF-16, save it as UTF-8");
  }
  CheckKeyDepth(text, file);
  toml::table table;
  try {
    table = toml::parse(text, std::string_view(file));
  } catch (const toml::parse_error& error) {
    throw InputError(file, error.source().begin.line, std::string(error.description()));
  }
  const toml::node* stated = table.get("format");
  if (stated != nullptr && !stated->is_integer()) {
    throw InputError(PlaceOf(*stated), fmt::format("format is {}; expected a whole number, as in "
                                                   "format = {}",
                                                   Quote(*stated), format));
  }
  if (stated != nullptr && stated->value_exact<int64_t>() != format) {
    const bool is_later = stated->value_exact<int64_t>() > format;
    throw InputError(PlaceOf(*stated),
                     fmt::format("has format {}, but this tpuvp reads format {}{}", Quote(*stated),
                                 format, is_later ? "; it needs a later tpuvp" : ""));
  }
  table.erase("format");
  return table;
}

std::string PlaceOf(const toml::node& node) {
  const toml::source_region& source = node.source();
  return fmt::format("{}:{}", source.path ? *source.path : "", source.begin.line);
}

std::string Quote(const toml::node& node) {
  constexpr size_t kLongest = 60;
  if (node.is_table()) return "a table";
  // toml++ would show 99.9 with 17 digits.
  if (const auto* real = node.as_floating_point()) return fmt::format("{:#}", real->get());
  std::ostringstream stream;
  stream << toml::toml_formatter(node, toml::format_flags::none);
  const std::string text = stream.str();
  return text.size() <= kLongest ? text : text.substr(0, kLongest) + "...";
}

}  // namespace tpuvp
