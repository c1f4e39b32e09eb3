#include "models/arch/isa/instruction_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/arch/isa/csrs.h"
#include "models/arch/isa/operand_syntax.h"
#include "models/arch/isa/scalar_isa.h"
#include "models/arch/isa/vector_isa.h"
#include "support/arithmetic.h"

namespace tpuvp {
namespace {

std::string Join(std::string_view mnemonic, const std::string& operands) {
  return operands.empty() ? std::string(mnemonic) : fmt::format("{} {}", mnemonic, operands);
}

std::string CsrText(uint32_t number) {
  const CsrInfo* csr = FindCsr(number);
  return csr ? std::string(csr->name) : fmt::format("{:#x}", number);
}

std::string FenceSetText(uint32_t bits) {
  std::string text;
  for (int bit = 3; bit >= 0; --bit) {
    if (bits >> bit & 1) text += "wroi"[bit];
  }
  return text.empty() ? "0" : text;
}

std::string OperandsText(const ScalarInstruction& in, uint64_t pc) {
  const std::string_view rd = kRegisterNames[in.rd];
  const std::string_view rs1 = kRegisterNames[in.rs1];
  const std::string_view rs2 = kRegisterNames[in.rs2];
  switch (kScalarOps[in.code].form) {
    case ScalarForm::kNone:
      return "";
    case ScalarForm::kRegister:
      return fmt::format("{}, {}, {}", rd, rs1, rs2);
    case ScalarForm::kImmediate:
    case ScalarForm::kShift:
    case ScalarForm::kShiftWord:
      return fmt::format("{}, {}, {}", rd, rs1, in.immediate);
    case ScalarForm::kLoad:
      return fmt::format("{}, {}({})", rd, in.immediate, rs1);
    case ScalarForm::kStore:
      return fmt::format("{}, {}({})", rs2, in.immediate, rs1);
    case ScalarForm::kBranch:
      return fmt::format("{}, {}, {:#x}", rs1, rs2, pc + in.immediate);
    case ScalarForm::kJump:
      return fmt::format("{}, {:#x}", rd, pc + in.immediate);
    case ScalarForm::kUpper:
      return fmt::format("{}, {:#x}", rd, static_cast<uint32_t>(in.immediate) >> 12);
    case ScalarForm::kCsr:
      return fmt::format("{}, {}, {}", rd, CsrText(in.immediate), rs1);
    case ScalarForm::kCsrImmediate:
      return fmt::format("{}, {}, {}", rd, CsrText(in.immediate), in.rs1);
    case ScalarForm::kFence:
      return FenceSetText(in.immediate >> 4) + ", " + FenceSetText(in.immediate);
    case ScalarForm::kDescriptor:
      return std::string(rs2);
    case ScalarForm::kQueueDescriptor:
      return fmt::format("{}, {}", rs1, rs2);
    case ScalarForm::kQueueSemaphore:
      return fmt::format("{}, {}, {}", rs1, rs2, kRegisterNames[in.rs3]);
  }
  return "";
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
  const std::optional<ScalarInstruction> in = DecodeScalarInstruction(word);
  if (!in) return fmt::format(".word {:#010x}", word);
  return Join(kScalarOps[in->code].mnemonic, OperandsText(*in, pc));
}

std::string VectorInstructionText(uint64_t word) {
  const VectorInstruction in = DecodeVectorInstruction(word);
  const auto* op = std::find_if(std::begin(kVectorOps), std::end(kVectorOps),
                                [&in](const VectorOpInfo& row) { return row.code == in.code; });
  if (op == std::end(kVectorOps) || Encode(in) != word) return fmt::format(".quad {:#018x}", word);
  return Join(op->mnemonic, OperandsText(*op, in));
}

}  // namespace tpuvp
