#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tpuvp::assembler {

constexpr bool IsSpace(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr bool IsDigit(char c) { return c >= '0' && c <= '9'; }
constexpr char Lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }
constexpr bool IsNameCharacter(char c) {
  return (Lower(c) >= 'a' && Lower(c) <= 'z') || IsDigit(c) || c == '_' || c == '.' || c == '$' ||
         static_cast<unsigned char>(c) >= 0x80;
}
constexpr bool StartsWith(std::string_view text, std::string_view prefix) {
  return text.substr(0, prefix.size()) == prefix;
}

std::string_view Trimmed(std::string_view text);

// Source text for a message: in quotes, shortened, and without control characters.
std::string Quoted(std::string_view text);

// The length of the string or character literal that starts the text, or 1 if none does.
size_t LiteralLength(std::string_view text);

// Splits at the commas that are outside brackets and literals, and trims the parts.
std::vector<std::string_view> SplitOperands(std::string_view text);

// The same, if their number is within the range. `expected` names them for the message.
std::vector<std::string_view> OperandsOf(std::string_view text, size_t least, size_t most,
                                         std::string_view expected);
[[noreturn]] void FailOperands(std::string_view expected);

// These take all of the text.
std::string_view NameIn(std::string_view text);
std::string StringIn(std::string_view text);

// The number in "x12" or "v3".
std::optional<uint8_t> NumberedRegister(std::string_view text, char prefix, int count);

// Nothing unless all of the text is a decimal number, inf or nan.
std::optional<float> ParseFloat(std::string_view text);
std::optional<double> ParseDouble(std::string_view text);

// Reads tokens from a statement, skipping the spaces between them. Throws SourceError.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  std::string_view Rest() {
    while (!rest_.empty() && IsSpace(rest_.front())) rest_.remove_prefix(1);
    return rest_;
  }
  bool AtEnd() { return Rest().empty(); }
  char Peek() { return AtEnd() ? '\0' : rest_.front(); }
  void Skip(size_t count) { rest_.remove_prefix(count); }

  bool Take(char c) {
    if (AtEnd() || rest_.front() != c) return false;
    Skip(1);
    return true;
  }
  void Expect(char c);
  void ExpectEnd();
  [[noreturn]] void Fail(std::string_view expected);

  // A run of name characters, which may be empty or start with a digit.
  std::string_view Word();
  std::string_view Name();
  std::string String();
  char Character();

 private:
  char Unescaped();

  std::string_view rest_;
};

}  // namespace tpuvp::assembler
