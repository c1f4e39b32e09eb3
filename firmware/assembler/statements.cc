#include "firmware/assembler/statements.h"

#include "firmware/assembler/scanner.h"

namespace tpuvp::assembler {
namespace {

void BlankComments(std::string& text, Location& location) {
  const std::string_view view = text;
  uint32_t line = location.line;
  const auto fail = [&](const char* cause) {
    location.line = line;
    throw SourceError(cause);
  };
  const auto blank = [&](size_t& at, size_t end) {
    for (; at < end; ++at) text[at] == '\n' ? ++line : text[at] = ' ';
  };
  for (size_t at = 0; at < text.size();) {
    const char c = text[at];
    if (c == '#' || (c == '/' && text[at + 1] == '/')) {
      blank(at, std::min(view.find_first_of("\r\n", at), view.size()));
    } else if (c == '/' && text[at + 1] == '*') {
      const size_t end = view.find("*/", at + 2);
      if (end == std::string_view::npos) fail("this comment has no closing */");
      blank(at, end + 2);
    } else if (c == '"' || c == '\'') {
      at += LiteralLength(view.substr(at));
    } else {
      if (c == '\0') fail("this is not UTF-8 text: it has a zero byte");
      if (c == '\r' && text[at + 1] != '\n') text[at] = '\n';
      line += text[at++] == '\n';
    }
  }
}

// In a macro's body, a label's name may still hold \parameter, \() or \@.
size_t LabelLength(std::string_view text) {
  const auto in_label = [](char c) {
    return IsNameCharacter(c) || c == '\\' || c == '(' || c == ')' || c == '@';
  };
  size_t length = 0;
  while (length < text.size() && in_label(text[length])) ++length;
  while (length < text.size() && IsSpace(text[length])) ++length;
  return length < text.size() && text[length] == ':' ? length + 1 : 0;
}

void AddStatements(std::string_view text, Location location, std::vector<Statement>& statements) {
  while (!(text = Trimmed(text)).empty()) {
    const size_t label = LabelLength(text);
    statements.push_back({label ? text.substr(0, label) : text, location});
    text.remove_prefix(statements.back().text.size());
  }
}

}  // namespace

void SplitStatements(std::string& text, Location& location, std::vector<Statement>& statements) {
  BlankComments(text, location);
  const std::string_view view = text;
  size_t start = 0;
  for (size_t at = 0; at < view.size();) {
    const char c = view[at];
    if (c == '\n' || c == ';') {
      AddStatements(view.substr(start, at - start), location, statements);
      location.line += c == '\n';
      start = at + 1;
    }
    at += c == '"' || c == '\'' ? LiteralLength(view.substr(at)) : 1;
  }
  AddStatements(view.substr(start), location, statements);
}

}  // namespace tpuvp::assembler
