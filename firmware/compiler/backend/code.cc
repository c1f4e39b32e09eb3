#include "firmware/compiler/backend/code.h"

#include <cstdlib>

namespace tpuvp::compiler {
namespace {

constexpr int64_t kLongestTransferBytes = 3 * kInstructionBytes;
// The assembler stretches a branch this far by itself.
constexpr int64_t kJumpReachBytes = (1 << 20) - kLongestTransferBytes;

std::string_view MnemonicOf(Code::Test test) {
  constexpr std::string_view kMnemonics[] = {"beq", "bne", "blt", "bge"};
  return kMnemonics[static_cast<size_t>(test)];
}

std::string NameOf(Code::Label label) { return fmt::format(".L{}", static_cast<int>(label)); }

}  // namespace

void Code::Add(const std::string& text, int instructions) {
  lines_.push_back({"  " + text, address_});
  address_ += int64_t{instructions} * kInstructionBytes;
}

void Code::Verbatim(std::string line) { lines_.push_back({std::move(line), address_}); }

Code::Label Code::NewLabel() {
  label_addresses_.push_back(0);
  return static_cast<Label>(label_addresses_.size() - 1);
}

void Code::Place(Label label) {
  label_addresses_[static_cast<size_t>(label)] = address_;
  Verbatim(NameOf(label) + ":");
}

void Code::Jump(Label label) {
  lines_.push_back({"", address_, label});
  address_ += kLongestTransferBytes;
}

void Code::Branch(Test test, std::string_view a, std::string_view b, Label label) {
  lines_.push_back({fmt::format("{}, {}", a, b), address_, label, test});
  address_ += kLongestTransferBytes;
}

std::string Code::TransferText(const Line& line) const {
  const int64_t distance =
      std::abs(label_addresses_[static_cast<size_t>(*line.target)] - line.address);
  const std::string target = NameOf(*line.target);
  const bool near = distance < kJumpReachBytes;
  if (line.text.empty()) return fmt::format("  {} {}", near ? "j" : "tail", target);
  if (near) return fmt::format("  {} {}, {}", MnemonicOf(line.test), line.text, target);
  return fmt::format("  {} {}, 1f\n  tail {}\n1:", MnemonicOf(Opposite(line.test)), line.text,
                     target);
}

std::string Code::Text() const {
  std::string text;
  for (const Line& line : lines_) {
    text += line.target ? TransferText(line) : line.text;
    text += '\n';
  }
  return text;
}

}  // namespace tpuvp::compiler
