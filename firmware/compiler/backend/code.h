#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/arch/isa/scalar_isa.h"

namespace tpuvp::compiler {

// Lines of scalar code, whose branches reach any distance. A far one overwrites t1.
class Code {
 public:
  enum class Label : int {};
  // Each is followed or preceded by its opposite.
  enum class Test : uint8_t { kEqual, kNotEqual, kLess, kNotLess };

  // One machine instruction.
  template <typename... Args>
  void Op(fmt::format_string<Args...> format, Args&&... args) {
    Add(fmt::format(format, std::forward<Args>(args)...), 1);
  }
  // What the assembler expands to at most this many.
  void Add(const std::string& text, int instructions);
  // As it is, such as a comment.
  void Verbatim(std::string line);

  Label NewLabel();
  void Place(Label label);
  void Jump(Label label);
  void Branch(Test test, std::string_view a, std::string_view b, Label label);

  std::string Text() const;

 private:
  struct Line {
    // For a branch, its operands; for a jump, nothing.
    std::string text;
    // An upper bound, and so is the distance between two of them.
    int64_t address;
    std::optional<Label> target;
    Test test = Test::kEqual;
  };

  std::string TransferText(const Line& line) const;

  std::vector<Line> lines_;
  std::vector<int64_t> label_addresses_;
  int64_t address_ = 0;
};

constexpr Code::Test Opposite(Code::Test test) {
  return static_cast<Code::Test>(static_cast<int>(test) ^ 1);
}

}  // namespace tpuvp::compiler
