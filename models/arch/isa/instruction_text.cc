#include "models/arch/isa/instruction_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/arch/isa/compressed_isa.h"
#include "models/arch/isa/csrs.h"
#include "models/arch/isa/operand_syntax.h"
#include "models/arch/isa/vector_isa.h"
#include "support/arithmetic.h"

namespace tpuvp {
namespace {

std::string Join(std::string_view mnemonic, const std::string& operands) {
  return operands.empty() ? std::string(mnemonic) : fmt::format("{} {}", mnemonic, operands);
}

std::string CsrText(uint32_t number) {
  const CsrInfo* csr = FindCsr(number);
  return csr ? csr->NameOf(number) : fmt::format("{:#x}", number);
}

std::string FenceSetText(uint32_t bits) {
  std::string text;
  for (int bit = 3; bit >= 0; --bit) {
    if (bits >> bit & 1) text += "wroi"[bit];
  }
  return text.empty() ? "0" : text;
}

// Empty for a rounding mode that goes without saying.
std::string OperandText(char letter, const ScalarInstruction& in, uint64_t pc) {
  // clang-format off
  switch (letter) {
    case 'd': return std::string(kRegisterNames[in.rd]);
    case '1': return std::string(kRegisterNames[in.rs1]);
    case '2': return std::string(kRegisterNames[in.rs2]);
    case '3': return std::string(kRegisterNames[in.rs3]);
    case 'D': return std::string(kFloatRegisterNames[in.rd]);
    case 'A': return std::string(kFloatRegisterNames[in.rs1]);
    case 'B': return std::string(kFloatRegisterNames[in.rs2]);
    case 'C': return std::string(kFloatRegisterNames[in.rs3]);
    case 'm': return fmt::format("{}({})", in.immediate, kRegisterNames[in.rs1]);
    case 'a': return fmt::format("({})", kRegisterNames[in.rs1]);
    case 't': return fmt::format("{:#x}", pc + in.immediate);
    case 'c': return CsrText(in.immediate);
    case 'u': return std::to_string(in.rs1);
    case 'p': return FenceSetText(in.immediate >> 4);
    case 's': return FenceSetText(in.immediate);
    case 'r':
    case 'e': return std::string(in.immediate == DefaultRounding(letter) ? "" : kRoundingNames[in.immediate]);
    default: break;
  }
  // clang-format on
  if (kScalarOps[in.code].form != ScalarForm::kUpper) return std::to_string(in.immediate);
  return fmt::format("{:#x}", static_cast<uint32_t>(in.immediate) >> 12);
}

std::string OperandsText(std::string_view letters, const ScalarInstruction& in, uint64_t pc) {
  std::string text;
  for (const char letter : letters) {
    const std::string operand = OperandText(letter, in, pc);
    if (!operand.empty()) text += (text.empty() ? "" : ", ") + operand;
  }
  return text;
}

// Lanes have no type, so a constant is shown as a float where it looks like one that a person
// chose. Either spelling assembles to the same bits.
std::string ConstantText(const VectorOpInfo& op, uint32_t bits) {
  const auto integer = static_cast<int32_t>(bits);
  if (integer >= -0x10000 && integer <= 0x10000 && (integer == 0 || !TakesFloats(op))) {
    return std::to_string(integer);
  }
  const auto value = BitCast<float>(bits);
  const float magnitude = std::fabs(value);
  if (!std::isinf(value) && !(magnitude > 1e-20F && magnitude < 1e20F)) {
    return fmt::format("{:#010x}", bits);
  }
  const std::string text = fmt::format("{}", value);
  return text.find_first_of(".ei") == std::string::npos ? text + ".0" : text;
}

std::string AxesText(uint32_t axes) {
  std::string text;
  for (int axis = 0; axis < 32; ++axis) {
    if (axes >> axis & 1) text += fmt::format("{}{}", text.empty() ? "" : ", ", axis);
  }
  return text;
}

std::string OperandsText(const VectorOpInfo& op, const VectorInstruction& in) {
  const auto source = [&](ConstantSource which, int reg) {
    return in.constant == which ? ConstantText(op, in.immediate) : fmt::format("v{}", reg);
  };
  const std::string a = source(ConstantSource::kA, in.a);
  const std::string b = source(ConstantSource::kB, in.b);
  switch (op.form) {
    case VectorForm::kNone:
      return "";
    case VectorForm::kAxisSet:
      return AxesText(in.immediate);
    case VectorForm::kLoad:
    case VectorForm::kNumber:
      return fmt::format("v{}, {}", in.d, in.immediate);
    case VectorForm::kStore:
      return fmt::format("{}, {}", a, in.immediate);
    case VectorForm::kGather:
      return fmt::format("v{}, {}, {}", in.d, in.immediate, b);
    case VectorForm::kScatter:
      return fmt::format("{}, {}, {}", a, in.immediate, b);
    case VectorForm::kUnary:
      return fmt::format("v{}, {}", in.d, a);
    case VectorForm::kBinary:
      return fmt::format("v{}, {}, {}", in.d, a, b);
    case VectorForm::kTernary:
      return fmt::format("v{}, {}, {}, {}", in.d, a, b, source(ConstantSource::kC, in.c));
    case VectorForm::kReduce:
      return fmt::format("v{}, {}, {}", in.d, a, in.immediate);
    case VectorForm::kPermute:
      return fmt::format("v{}, {}, {}, {}", in.d, a, b, in.immediate);
  }
  return "";
}

}  // namespace

std::string ScalarInstructionText(uint32_t word, uint64_t pc) {
  if (InstructionBytes(word) == kCompressedBytes) {
    const CompressedOpInfo* op = FindCompressedOp(word);
    if (op == nullptr) return fmt::format(".half {:#06x}", word & 0xffff);
    return Join(op->mnemonic, OperandsText(op->letters, Expand(*op, word), pc));
  }
  const std::optional<ScalarInstruction> in = DecodeScalarInstruction(word);
  const ScalarForm form = in ? kScalarOps[in->code].form : ScalarForm::kNone;
  if (!in || (HasRoundingMode(form) && kRoundingNames[in->immediate].empty())) {
    return fmt::format(".word {:#010x}", word);
  }
  std::string mnemonic(kScalarOps[in->code].mnemonic);
  if (IsAtomic(form)) mnemonic += kOrderingSuffixes[in->immediate];
  return Join(mnemonic, OperandsText(SyntaxOf(form).letters, *in, pc));
}

std::string VectorInstructionText(uint64_t word) {
  const VectorInstruction in = DecodeVectorInstruction(word);
  const auto* op = std::find_if(std::begin(kVectorOps), std::end(kVectorOps),
                                [&in](const VectorOpInfo& row) { return row.code == in.code; });
  if (op == std::end(kVectorOps) || Encode(in) != word) return fmt::format(".quad {:#018x}", word);
  return Join(op->mnemonic, OperandsText(*op, in));
}

}  // namespace tpuvp
