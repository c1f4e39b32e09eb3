#include "platform/analysis/report/json_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <vector>

namespace tpuvp {
namespace {

namespace json = boost::json;

constexpr size_t kMostMembersOnALine = 4;

// A file's or a symbol's name may be any bytes, but JSON must be UTF-8.
std::string Quoted(std::string_view text) {
  std::string quoted = json::serialize(json::string_view(text));
  json::error_code not_utf8;
  json::parse(quoted, not_utf8);
  if (not_utf8)
    std::replace_if(
        quoted.begin(), quoted.end(), [](uint8_t c) { return c > 127; }, '?');
  return quoted;
}

void AppendJson(const json::value& value, const std::string& indent, std::string& out) {
  if (!value.is_structured()) {
    // Boost would write 0.5 as 5E-1.
    out += value.is_double()   ? fmt::format("{}", value.get_double())
           : value.is_string() ? Quoted(value.get_string())
                               : json::serialize(value);
    return;
  }
  std::vector<std::pair<std::string, const json::value*>> members;
  if (value.is_array()) {
    for (const json::value& item : value.get_array()) members.emplace_back("", &item);
  } else {
    for (const auto& [key, item] : value.get_object())
      members.emplace_back(Quoted(key) + ": ", &item);
  }

  const bool breaks = (members.size() > kMostMembersOnALine && value.is_object()) ||
                      std::any_of(members.begin(), members.end(),
                                  [](const auto& member) { return member.second->is_object(); });
  const std::string inner = indent + "  ";
  out += value.is_array() ? '[' : '{';
  for (size_t i = 0; i < members.size(); ++i) {
    if (i > 0) out += breaks ? "," : ", ";
    if (breaks) out += '\n' + inner;
    out += members[i].first;
    AppendJson(*members[i].second, inner, out);
  }
  if (breaks) out += '\n' + indent;
  out += value.is_array() ? ']' : '}';
}

}  // namespace

std::string JsonText(const json::object& report) {
  std::string text;
  AppendJson(report, "", text);
  return text + '\n';
}

}  // namespace tpuvp
