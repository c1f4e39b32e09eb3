#include "firmware/assembler/scalar_operands.h"

#include <algorithm>

#include "models/arch/isa/csrs.h"
#include "models/arch/isa/operand_syntax.h"
#include "support/spelling.h"

namespace tpuvp::assembler {
namespace {

// As in GNU as, a modifier applies to all that follows it.
Expression ImmediateIn(Assembly& assembly, std::string_view text) {
  Scanner scanner(text);
  if (!scanner.Take('%')) return assembly.Parse(text);
  const std::string modifier = LowerCase(scanner.Word());
  Expressions& expressions = assembly.expressions;
  Expression value = assembly.Parse(scanner.Rest());
  if (modifier == "pcrel_hi") {
    value = expressions.PcRelative(value, assembly.Here());
  } else if (modifier == "pcrel_lo") {
    value = expressions.PairedOffset(value);
  } else if (modifier != "hi" && modifier != "lo") {
    throw SourceError("%" + modifier + " is not one of %hi, %lo, %pcrel_hi and %pcrel_lo");
  }
  return expressions.Apply(modifier.back() == 'i' ? Operator::kHigh : Operator::kLow, value);
}

Expression CsrIn(Assembly& assembly, std::string_view text) {
  const std::string name = LowerCase(text);
  for (const NamedCsr& csr : AllCsrs()) {
    // A constant such as MXU_ROWS is the user's own, but `region` may be a label as well.
    if (csr.name == text || (csr.name == name && !assembly.symbols.FindDefined(text))) {
      return Constant(csr.number);
    }
  }
  const Expression number = assembly.Parse(text);
  if (number.is_constant()) return number;
  std::vector<std::string_view> names;
  for (const NamedCsr& csr : AllCsrs()) names.emplace_back(csr.name);
  throw SourceError("unknown CSR " + Quoted(text) + DidYouMean(name, names));
}

int FenceSetIn(std::string_view text) {
  int bits = 0;
  for (const char c : text == "0" ? "" : text) {
    const size_t bit = std::string_view("wroi").find(Lower(c));
    if (bit == std::string_view::npos) Scanner(text).Fail("letters of 'iorw'");
    bits |= 1 << bit;
  }
  return bits;
}

Expression OffsetIn(Assembly& assembly, std::string_view text, uint8_t& base) {
  const std::optional<MemoryOperand> memory = FindMemoryOperand(text);
  if (!memory) Scanner(text).Fail("offset(register)");
  base = memory->base;
  return memory->offset.empty() ? Constant(0) : ImmediateIn(assembly, memory->offset);
}

uint8_t AddressRegisterIn(Assembly& assembly, std::string_view text) {
  const std::optional<MemoryOperand> memory = FindMemoryOperand(text);
  if (!memory) Scanner(text).Fail("(register)");
  if (!memory->offset.empty()) assembly.ParseConstant(memory->offset, 0, 0);
  return memory->base;
}

int RoundingIn(std::string_view text) {
  const auto* mode =
      std::find(std::begin(kRoundingNames), std::end(kRoundingNames), LowerCase(text));
  if (text.empty() || mode == std::end(kRoundingNames)) {
    Scanner(text).Fail("rne, rtz, rdn, rup, rmm or dyn");
  }
  return static_cast<int>(mode - kRoundingNames);
}

void ReadOperand(Assembly& assembly, char letter, std::string_view text, ScalarInstruction& in,
                 Expression& immediate) {
  // clang-format off
  switch (letter) {
    case 'd': in.rd = RegisterIn(text); break;
    case '1': in.rs1 = RegisterIn(text); break;
    case '2': in.rs2 = RegisterIn(text); break;
    case '3': in.rs3 = RegisterIn(text); break;
    case 'D': in.rd = FloatRegisterIn(text); break;
    case 'A': in.rs1 = FloatRegisterIn(text); break;
    case 'B': in.rs2 = FloatRegisterIn(text); break;
    case 'C': in.rs3 = FloatRegisterIn(text); break;
    case 'a': in.rs1 = AddressRegisterIn(assembly, text); break;
    case 'r':
    case 'e': immediate = Constant(RoundingIn(text)); break;
    case 'u': in.rs1 = assembly.ParseConstant(text, 0, 31); break;
    case 'i': immediate = ImmediateIn(assembly, text); break;
    case 'm': immediate = OffsetIn(assembly, text, in.rs1); break;
    case 't': immediate = assembly.Parse(text); break;
    case 'c': immediate = CsrIn(assembly, text); break;
    default: immediate.addend = immediate.addend << 4 | FenceSetIn(text);
  }
  // clang-format on
}

}  // namespace

std::optional<uint8_t> FindRegister(std::string_view text) {
  if (text.size() < 2 || text.size() > 4) return std::nullopt;
  if (Lower(text.front()) == 'x') return NumberedRegister(text, 'x', kScalarRegisters);
  const std::string name = LowerCase(text);
  const std::string_view wanted = name == "fp" ? "s0" : std::string_view(name);
  for (uint8_t number = 0; number < kScalarRegisters; ++number) {
    const std::string_view known = kRegisterNames[number];
    if (known[0] == wanted[0] && known[1] == wanted[1] && known == wanted) return number;
  }
  return std::nullopt;
}

uint8_t RegisterIn(std::string_view text) {
  const std::optional<uint8_t> number = FindRegister(text);
  if (!number) Scanner(text).Fail("a register");
  return *number;
}

uint8_t FloatRegisterIn(std::string_view text) {
  const auto* name =
      std::find(std::begin(kFloatRegisterNames), std::end(kFloatRegisterNames), LowerCase(text));
  if (name != std::end(kFloatRegisterNames)) return name - kFloatRegisterNames;
  const std::optional<uint8_t> number = NumberedRegister(text, 'f', kScalarRegisters);
  if (!number) Scanner(text).Fail("a float register");
  return *number;
}

std::optional<MemoryOperand> FindMemoryOperand(std::string_view text) {
  const size_t open = text.rfind('(');
  if (open == std::string_view::npos || text.back() != ')') return std::nullopt;
  const auto base = FindRegister(Trimmed(text.substr(open + 1, text.size() - open - 2)));
  if (!base) return std::nullopt;
  return MemoryOperand{Trimmed(text.substr(0, open)), *base};
}

void EmitScalar(Assembly& assembly, uint32_t match, ScalarForm form, const Operands& operands) {
  const ScalarSyntax syntax = SyntaxOf(form);
  const bool omits_rounding = HasRoundingMode(form) && operands.size() + 1 == syntax.letters.size();
  if (operands.size() != syntax.letters.size() && !omits_rounding) FailOperands(syntax.names);
  ScalarInstruction in;
  Expression immediate = Constant(omits_rounding ? DefaultRounding(syntax.letters.back()) : 0);
  for (size_t i = 0; i < operands.size(); ++i) {
    ReadOperand(assembly, syntax.letters[i], operands[i], in, immediate);
  }
  const uint32_t word = match | EncodeOperands(form, in);
  if (form == ScalarForm::kBranch) {
    // What .insn makes need not be a branch that can be inverted.
    const auto branch = DecodeScalarInstruction(word);
    if (branch && kScalarOps[branch->code].form == form) {
      return assembly.EmitGap({Gap::Kind::kBranch, *branch, immediate});
    }
  }
  if (form == ScalarForm::kBranch || form == ScalarForm::kJump) {
    immediate = assembly.expressions.Apply(Operator::kSubtract, immediate, assembly.Here());
  }
  assembly.EmitInstruction(word, form, immediate);
}

void EmitCompressed(Assembly& assembly, const CompressedOpInfo& op, const Operands& operands) {
  if (operands.size() != op.letters.size()) {
    throw SourceError("expected " + std::to_string(op.letters.size()) + " operands");
  }
  ScalarInstruction in = Expand(op, op.match);
  Expression immediate;
  for (size_t i = 0; i < operands.size(); ++i) {
    ReadOperand(assembly, op.letters[i], operands[i], in, immediate);
  }
  if (op.rs1 == op.rd && op.letters.find_first_of("1m") == std::string_view::npos) in.rs1 = in.rd;
  if (op.letters.find('t') != std::string_view::npos) {
    immediate = assembly.expressions.Apply(Operator::kSubtract, immediate, assembly.Here());
  }
  assembly.EmitCompressed({&op, in}, immediate);
}

}  // namespace tpuvp::assembler
