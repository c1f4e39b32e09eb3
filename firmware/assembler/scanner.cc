#include "firmware/assembler/scanner.h"

#include <algorithm>
#include <charconv>

#include "firmware/assembler/origin.h"

namespace tpuvp::assembler {
namespace {

template <typename T>
std::optional<T> ParseReal(std::string_view text) {
  if (StartsWith(text, "+")) text.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (text.empty() || end != text.data() + text.size()) return std::nullopt;
  if (error != std::errc()) throw SourceError(Quoted(text) + " is out of its float type's range");
  return value;
}

}  // namespace

std::string_view Trimmed(std::string_view text) {
  while (!text.empty() && IsSpace(text.back())) text.remove_suffix(1);
  return Scanner(text).Rest();
}

std::string Quoted(std::string_view text) {
  constexpr size_t kMaxShownBytes = 60;
  std::string shown(text.substr(0, kMaxShownBytes));
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char c) { return c < ' '; }, ' ');
  return "'" + shown + (text.size() > kMaxShownBytes ? "...'" : "'");
}

size_t LiteralLength(std::string_view text) {
  size_t length = 1;
  const auto more = [&] { return length < text.size() && text[length] != '\n'; };
  const auto skip_character = [&] {
    if (text[length++] == '\\' && more()) ++length;
  };
  if (text.front() == '"') {
    while (more() && text[length] != '"') skip_character();
  } else if (text.front() == '\'' && more()) {
    skip_character();
  } else {
    return length;
  }
  return more() && text[length] == text.front() ? length + 1 : length;
}

std::vector<std::string_view> SplitOperands(std::string_view text) {
  std::vector<std::string_view> operands;
  if (Trimmed(text).empty()) return operands;
  operands.reserve(4);
  size_t start = 0;
  int depth = 0;
  for (size_t at = 0; at < text.size(); at += LiteralLength(text.substr(at))) {
    const char c = text[at];
    depth += (c == '(' || c == '[') - (c == ')' || c == ']');
    if (c != ',' || depth > 0) continue;
    operands.push_back(Trimmed(text.substr(start, at - start)));
    start = at + 1;
  }
  operands.push_back(Trimmed(text.substr(start)));
  return operands;
}

std::vector<std::string_view> OperandsOf(std::string_view text, size_t least, size_t most,
                                         std::string_view expected) {
  std::vector<std::string_view> operands = SplitOperands(text);
  if (operands.size() < least || operands.size() > most) FailOperands(expected);
  return operands;
}

void FailOperands(std::string_view expected) {
  throw SourceError(expected.empty() ? "expected no operands"
                                     : "expected the operands: " + std::string(expected));
}

std::string_view NameIn(std::string_view text) {
  Scanner scanner(text);
  const std::string_view name = scanner.Name();
  scanner.ExpectEnd();
  return name;
}

std::string StringIn(std::string_view text) {
  Scanner scanner(text);
  std::string string = scanner.String();
  scanner.ExpectEnd();
  return string;
}

std::optional<uint8_t> NumberedRegister(std::string_view text, char prefix, int count) {
  if (text.size() < 2 || Lower(text.front()) != prefix) return std::nullopt;
  uint8_t number = 0;
  const auto [end, error] = std::from_chars(text.data() + 1, text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number >= count) {
    return std::nullopt;
  }
  return number;
}

std::optional<float> ParseFloat(std::string_view text) { return ParseReal<float>(text); }
std::optional<double> ParseDouble(std::string_view text) { return ParseReal<double>(text); }

void Scanner::Fail(std::string_view expected) {
  throw SourceError("expected " + std::string(expected) + ", but found " +
                    (AtEnd() ? "nothing" : Quoted(rest_)));
}

void Scanner::Expect(char c) {
  if (!Take(c)) Fail(Quoted({&c, 1}));
}

void Scanner::ExpectEnd() {
  if (!AtEnd()) throw SourceError("unexpected " + Quoted(rest_));
}

std::string_view Scanner::Word() {
  const std::string_view rest = Rest();
  size_t length = 0;
  while (length < rest.size() && IsNameCharacter(rest[length])) ++length;
  Skip(length);
  return rest.substr(0, length);
}

std::string_view Scanner::Name() {
  if (!IsNameCharacter(Peek()) || IsDigit(Peek())) Fail("a name");
  return Word();
}

std::string Scanner::String() {
  if (!Take('"')) Fail("a string in double quotes");
  std::string text;
  while (!StartsWith(rest_, "\"")) text += Unescaped();
  Skip(1);
  return text;
}

char Scanner::Character() {
  Expect('\'');
  const char c = Unescaped();
  if (StartsWith(rest_, "'")) Skip(1);  // GNU as does not insist on it.
  return c;
}

char Scanner::Unescaped() {
  if (rest_.empty() || rest_ == "\\") throw SourceError("the closing quote is missing");
  const bool escaped = rest_.front() == '\\';
  if (escaped) Skip(1);
  const char c = rest_.front();
  const bool hexadecimal = Lower(c) == 'x';
  if (escaped && (hexadecimal || IsDigit(c))) {
    const std::string_view digits = hexadecimal ? rest_.substr(1) : rest_.substr(0, 3);
    uint64_t value = 0;
    const auto [end, error] =
        std::from_chars(digits.data(), digits.data() + digits.size(), value, hexadecimal ? 16 : 8);
    if (error != std::errc()) Fail("an octal or hexadecimal escape");
    Skip(end - rest_.data());
    return static_cast<char>(value);
  }
  Skip(1);
  if (!escaped) return c;
  const size_t known = std::string_view("abefnrtv\\\"'").find(c);
  if (known == std::string_view::npos) throw SourceError("unknown escape " + Quoted({&c, 1}));
  return "\a\b\033\f\n\r\t\v\\\"'"[known];
}

}  // namespace tpuvp::assembler
