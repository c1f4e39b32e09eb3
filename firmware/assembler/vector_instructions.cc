#include <utility>

#include "firmware/assembler/keywords.h"
#include "models/arch/isa/commands/vector.h"
#include "models/arch/isa/operand_syntax.h"
#include "support/arithmetic.h"

namespace tpuvp::assembler {
namespace {

std::optional<uint8_t> FindRegister(std::string_view text) {
  return NumberedRegister(text, 'v', kVectorRegisters);
}

class VectorParser {
 public:
  VectorParser(Assembly& assembly, const VectorOpInfo& op) : assembly_(assembly), op_(op) {}

  void Emit(std::string_view text) {
    if (op_.form == VectorForm::kAxisSet) {
      for (const std::string_view axis : OperandsOf(text, 1, kVectorAxes, "axis, ...")) {
        immediate_.addend |= 1 << assembly_.ParseConstant(axis, 0, kVectorAxes - 1);
      }
    } else {
      const auto [letters, names] = SyntaxOf(op_.form);
      const auto operands = OperandsOf(text, letters.size(), letters.size(), names);
      immediate_taken_ = letters.find_first_of("onx") != std::string_view::npos;
      for (size_t i = 0; i < letters.size(); ++i) Read(letters[i], operands[i]);
    }
    const Position& end = assembly_.vector_program_end;
    if (end.section != &assembly_.section() || end.offset != end.section->fixed_bytes) {
      assembly_.Mark(kVectorProgramMark);
    }
    assembly_.EmitData(Constant(Encode(in_)), sizeof(uint32_t));
    assembly_.EmitData(immediate_, sizeof(uint32_t));
    constexpr uint8_t kHalt = VectorCode("v.halt");
    assembly_.vector_program_end = op_.code == kHalt ? Position{} : assembly_.section().End();
  }

 private:
  void Read(char letter, std::string_view text) {
    constexpr uint8_t kIota = VectorCode("v.iota");
    // clang-format off
    switch (letter) {
      case 'd': in_.d = Register(text); break;
      case 'a': in_.a = Source(text, ConstantSource::kA); break;
      case 'b': in_.b = Source(text, ConstantSource::kB); break;
      case 'c': in_.c = Source(text, ConstantSource::kC); break;
      case 'o': ReadNumberBelow(kMaxVectorOperands, text); break;
      case 'x': ReadNumberBelow(kSublaneAxis + 1, text); break;
      default: ReadNumberBelow(op_.code == kIota ? kVectorAxes : kMaxVectorParameters, text);
    }
    // clang-format on
  }

  void ReadNumberBelow(int limit, std::string_view text) {
    immediate_ = Constant(assembly_.ParseConstant(text, 0, limit - 1));
  }

  static uint8_t Register(std::string_view text) {
    const std::optional<uint8_t> number = FindRegister(text);
    if (!number) Scanner(text).Fail("a vector register");
    return *number;
  }

  uint8_t Source(std::string_view text, ConstantSource which) {
    if (const std::optional<uint8_t> number = FindRegister(text)) return *number;
    if (std::exchange(immediate_taken_, true)) {
      throw SourceError(Quoted(text) +
                        " must be a vector register: an instruction holds only one number");
    }
    in_.constant = which;
    const bool is_integer = text.find_first_not_of("+-0123456789") == std::string_view::npos;
    const std::optional<float> real = is_integer ? std::nullopt : ParseFloat(text);
    if (real || (TakesFloats(op_) && !IsBitPattern(text))) {
      immediate_ = Constant(BitCast<uint32_t>(real ? *real : WholeFloat(text)));
    } else {
      immediate_ = assembly_.Parse(text);
    }
    return 0;
  }

  // All eight hexadecimal digits, which is the only way to spell some NaNs.
  static bool IsBitPattern(std::string_view text) {
    return text.size() == 10 && (text.substr(0, 2) == "0x" || text.substr(0, 2) == "0X") &&
           text.find_first_not_of("0123456789abcdefABCDEF", 2) == std::string_view::npos;
  }

  float WholeFloat(std::string_view text) const {
    constexpr int64_t kLargestExact = 1 << 24;
    const int64_t number = assembly_.ParseConstant(text, INT64_MIN, INT64_MAX);
    if (number < -kLargestExact || number > kLargestExact) {
      throw SourceError(std::string(op_.mnemonic) + " takes floats, so write " + Quoted(text) +
                        " with a point, or its bits as eight hexadecimal digits");
    }
    return static_cast<float>(number);
  }

  Assembly& assembly_;
  const VectorOpInfo& op_;
  VectorInstruction in_{op_.code};
  Expression immediate_;
  bool immediate_taken_ = false;
};

}  // namespace

void AddVectorInstructions(Keywords& keywords) {
  for (const VectorOpInfo& op : kVectorOps) {
    keywords.emplace(op.mnemonic, [&op](Assembly& assembly, std::string_view text) {
      VectorParser(assembly, op).Emit(text);
    });
  }
}

}  // namespace tpuvp::assembler
