#include <array>
#include <map>

#include "firmware/assembler/encoding.h"
#include "firmware/assembler/keywords.h"
#include "firmware/assembler/scalar_operands.h"
#include "support/spelling.h"

namespace tpuvp::assembler {
namespace {

constexpr uint8_t kRa = 1;
constexpr uint8_t kT1 = 6;
constexpr uint8_t kJalr = ScalarCode("jalr");

// One instruction of what a pseudo-instruction stands for. $0 is its first operand.
struct Step {
  std::string_view mnemonic;
  size_t operand_count;
  uint8_t code;
  std::array<std::string_view, 3> operands;
};

constexpr Step Row(std::string_view mnemonic, size_t operand_count, std::string_view instruction,
                   std::string_view a = {}, std::string_view b = {}, std::string_view c = {}) {
  return {mnemonic, operand_count, ScalarCode(instruction), {a, b, c}};
}

// clang-format off
constexpr Step kPseudoSteps[] = {
    Row("nop", 0, "addi", "x0", "x0", "0"),      Row("unimp", 0, "csrrw", "x0", "cycle", "x0"),
    Row("mv", 2, "addi", "$0", "$1", "0"),       Row("move", 2, "addi", "$0", "$1", "0"),
    Row("not", 2, "xori", "$0", "$1", "-1"),     Row("neg", 2, "sub", "$0", "x0", "$1"),
    Row("negw", 2, "subw", "$0", "x0", "$1"),    Row("sext.w", 2, "addiw", "$0", "$1", "0"),
    Row("sext.b", 2, "slli", "$0", "$1", "56"),  Row("sext.b", 2, "srai", "$0", "$0", "56"),
    Row("sext.h", 2, "slli", "$0", "$1", "48"),  Row("sext.h", 2, "srai", "$0", "$0", "48"),
    Row("zext.h", 2, "slli", "$0", "$1", "48"),  Row("zext.h", 2, "srli", "$0", "$0", "48"),
    Row("zext.w", 2, "slli", "$0", "$1", "32"),  Row("zext.w", 2, "srli", "$0", "$0", "32"),
    Row("zext.b", 2, "andi", "$0", "$1", "255"),
    Row("seqz", 2, "sltiu", "$0", "$1", "1"),    Row("snez", 2, "sltu", "$0", "x0", "$1"),
    Row("sltz", 2, "slt", "$0", "$1", "x0"),     Row("sgtz", 2, "slt", "$0", "x0", "$1"),
    Row("sgt", 3, "slt", "$0", "$2", "$1"),      Row("sgtu", 3, "sltu", "$0", "$2", "$1"),
    Row("beqz", 2, "beq", "$0", "x0", "$1"),     Row("bnez", 2, "bne", "$0", "x0", "$1"),
    Row("blez", 2, "bge", "x0", "$0", "$1"),     Row("bgez", 2, "bge", "$0", "x0", "$1"),
    Row("bltz", 2, "blt", "$0", "x0", "$1"),     Row("bgtz", 2, "blt", "x0", "$0", "$1"),
    Row("bgt", 3, "blt", "$1", "$0", "$2"),      Row("ble", 3, "bge", "$1", "$0", "$2"),
    Row("bgtu", 3, "bltu", "$1", "$0", "$2"),    Row("bleu", 3, "bgeu", "$1", "$0", "$2"),
    Row("j", 1, "jal", "x0", "$0"),              Row("jal", 1, "jal", "ra", "$0"),
    Row("jr", 1, "jalr", "x0", "$0"),            Row("jr", 2, "jalr", "x0", "$0", "$1"),
    Row("jalr", 1, "jalr", "ra", "$0"),          Row("ret", 0, "jalr", "x0", "ra"),
    Row("fence", 0, "fence", "iorw", "iorw"),    Row("pause", 0, "fence", "w", "0"),
    Row("scall", 0, "ecall"),                    Row("sbreak", 0, "ebreak"),
    Row("csrr", 2, "csrrs", "$0", "$1", "x0"),   Row("rdcycle", 1, "csrrs", "$0", "cycle", "x0"),
    Row("rdtime", 1, "csrrs", "$0", "time", "x0"),
    Row("rdinstret", 1, "csrrs", "$0", "instret", "x0"),
    Row("csrw", 2, "csrrw", "x0", "$0", "$1"),   Row("csrwi", 2, "csrrwi", "x0", "$0", "$1"),
    Row("csrs", 2, "csrrs", "x0", "$0", "$1"),   Row("csrsi", 2, "csrrsi", "x0", "$0", "$1"),
    Row("csrc", 2, "csrrc", "x0", "$0", "$1"),   Row("csrci", 2, "csrrci", "x0", "$0", "$1"),
    Row("frcsr", 1, "csrrs", "$0", "fcsr", "x0"),     Row("frrm", 1, "csrrs", "$0", "frm", "x0"),
    Row("frflags", 1, "csrrs", "$0", "fflags", "x0"),
    Row("fscsr", 1, "csrrw", "x0", "fcsr", "$0"),     Row("fscsr", 2, "csrrw", "$0", "fcsr", "$1"),
    Row("fsrm", 1, "csrrw", "x0", "frm", "$0"),       Row("fsrm", 2, "csrrw", "$0", "frm", "$1"),
    Row("fsrmi", 1, "csrrwi", "x0", "frm", "$0"),     Row("fsrmi", 2, "csrrwi", "$0", "frm", "$1"),
    Row("fsflags", 1, "csrrw", "x0", "fflags", "$0"), Row("fsflags", 2, "csrrw", "$0", "fflags", "$1"),
    Row("fsflagsi", 1, "csrrwi", "x0", "fflags", "$0"),
    Row("fsflagsi", 2, "csrrwi", "$0", "fflags", "$1"),
    Row("fmv.s", 2, "fsgnj.s", "$0", "$1", "$1"),     Row("fmv.d", 2, "fsgnj.d", "$0", "$1", "$1"),
    Row("fneg.s", 2, "fsgnjn.s", "$0", "$1", "$1"),   Row("fneg.d", 2, "fsgnjn.d", "$0", "$1", "$1"),
    Row("fabs.s", 2, "fsgnjx.s", "$0", "$1", "$1"),   Row("fabs.d", 2, "fsgnjx.d", "$0", "$1", "$1"),
    Row("fgt.s", 3, "flt.s", "$0", "$2", "$1"),       Row("fgt.d", 3, "flt.d", "$0", "$2", "$1"),
    Row("fge.s", 3, "fle.s", "$0", "$2", "$1"),       Row("fge.d", 3, "fle.d", "$0", "$2", "$1"),
    Row("fmv.x.s", 2, "fmv.x.w", "$0", "$1"),         Row("fmv.s.x", 2, "fmv.w.x", "$0", "$1"),
};

// What an instruction becomes when its last operand is not a register.
constexpr std::string_view kImmediateVariants[][2] = {
    {"add", "addi"}, {"addw", "addiw"}, {"and", "andi"}, {"or", "ori"}, {"xor", "xori"},
    {"slt", "slti"}, {"sltu", "sltiu"}, {"sll", "slli"}, {"srl", "srli"}, {"sra", "srai"},
    {"sllw", "slliw"}, {"srlw", "srliw"}, {"sraw", "sraiw"},
    {"csrrw", "csrrwi"}, {"csrrs", "csrrsi"}, {"csrrc", "csrrci"},
};
// clang-format on

uint8_t ImmediateVariantOf(uint8_t code) {
  for (const auto& [plain, variant] : kImmediateVariants) {
    if (plain == kScalarOps[code].mnemonic) return ScalarCode(variant);
  }
  return code;
}

// auipc into the instruction's base register, then the instruction with the rest of the offset.
void EmitPcRelative(Assembly& assembly, const ScalarInstruction& in, std::string_view target) {
  constexpr std::string_view kLinkerHint = "@plt";
  Expressions& expressions = assembly.expressions;
  const Expression address = assembly.Parse(target.substr(0, target.rfind(kLinkerHint)));
  const Expression offset = expressions.Apply(Operator::kSubtract, address, assembly.Here());
  assembly.EmitInstruction(Encode(ScalarInstruction{ScalarCode("auipc"), in.rs1}),
                           ScalarForm::kUpper, expressions.Apply(Operator::kHigh, offset));
  assembly.EmitInstruction(Encode(in), kScalarOps[in.code].form,
                           expressions.Apply(Operator::kLow, offset));
}

// A row of the table, in any of the ways that GNU as lets it be written.
void EmitRow(Assembly& assembly, uint8_t code, const Operands& operands) {
  const size_t count = operands.size();
  const ScalarForm form = kScalarOps[code].form;
  if (code == kJalr && (count == 2 || count == 3) && FindRegister(operands[1])) {
    return EmitScalar(assembly, kScalarOps[code].match, ScalarForm::kImmediate,
                      {operands[0], operands[1], count == 3 ? operands[2] : "0"});
  }
  if (form == ScalarForm::kLoad && code != kJalr && count == 2 &&
      operands[1].find('(') == std::string_view::npos && !FindRegister(operands[1])) {
    const uint8_t rd = RegisterIn(operands[0]);
    return EmitPcRelative(assembly, {code, rd, rd}, operands[1]);
  }
  if (form == ScalarForm::kStore && count == 3) {
    return EmitPcRelative(assembly, {code, 0, RegisterIn(operands[2]), RegisterIn(operands[0])},
                          operands[1]);
  }
  if (form == ScalarForm::kFloatLoad && count == 3) {
    return EmitPcRelative(assembly, {code, FloatRegisterIn(operands[0]), RegisterIn(operands[2])},
                          operands[1]);
  }
  if (form == ScalarForm::kFloatStore && count == 3) {
    return EmitPcRelative(
        assembly, {code, 0, RegisterIn(operands[2]), FloatRegisterIn(operands[0])}, operands[1]);
  }
  if ((form == ScalarForm::kRegister || form == ScalarForm::kCsr) && count == 3 &&
      !FindRegister(operands[2])) {
    code = ImmediateVariantOf(code);
  }
  EmitScalar(assembly, kScalarOps[code].match, kScalarOps[code].form, operands);
}

struct Mnemonic {
  std::optional<uint8_t> code;
  std::vector<Step> steps;

  void operator()(Assembly& assembly, std::string_view text) const {
    const Operands operands = SplitOperands(text);
    bool emitted = false;
    for (const Step& step : steps) {
      if (step.operand_count != operands.size()) continue;
      Operands filled;
      for (const std::string_view pattern : step.operands) {
        if (pattern.empty()) break;
        filled.push_back(pattern[0] == '$' ? operands[pattern[1] - '0'] : pattern);
      }
      EmitRow(assembly, step.code, filled);
      emitted = true;
    }
    if (emitted) return;
    if (!code)
      throw SourceError("expected " + std::to_string(steps[0].operand_count) + " operands");
    EmitRow(assembly, *code, operands);
  }
};

void EmitLoad(Assembly& assembly, Gap::Kind kind, std::string_view text) {
  const Operands operands = OperandsOf(text, 2, 2, "rd, value");
  const uint8_t rd = RegisterIn(operands[0]);
  const Expression value = assembly.Parse(operands[1]);
  if (!value.is_constant()) return assembly.EmitGap({kind, {0, rd}, value});
  std::string code;
  AppendLoadImmediate(code, rd, value.addend);
  assembly.Emit(code);
}

void Call(Assembly& assembly, std::string_view text) {
  const Operands operands = OperandsOf(text, 1, 2, "[rd,] target");
  const bool links_ra = operands.size() == 1;
  EmitPcRelative(assembly, {kJalr, links_ra ? kRa : RegisterIn(operands[0]), links_ra ? kRa : kT1},
                 operands.back());
}

void Tail(Assembly& assembly, std::string_view text) {
  EmitPcRelative(assembly, {kJalr, 0, kT1}, text);
}

void Jump(Assembly& assembly, std::string_view text) {
  const Operands operands = OperandsOf(text, 2, 2, "target, scratch register");
  EmitPcRelative(assembly, {kJalr, 0, RegisterIn(operands[1])}, operands[0]);
}

struct RawFormat {
  std::string_view name;
  ScalarForm form;
  size_t function_fields;
};

constexpr RawFormat kRawFormats[] = {
    {"r", ScalarForm::kRegister, 2},  {"r4", ScalarForm::kRegister, 2},
    {"i", ScalarForm::kImmediate, 1}, {"s", ScalarForm::kStore, 1},
    {"b", ScalarForm::kBranch, 1},    {"sb", ScalarForm::kBranch, 1},
    {"u", ScalarForm::kUpper, 0},     {"j", ScalarForm::kJump, 0},
    {"uj", ScalarForm::kJump, 0},
};

void EmitRaw(Assembly& assembly, const RawFormat& format, std::string_view text) {
  const size_t fields = 1 + format.function_fields;
  Operands operands = OperandsOf(text, fields + 2, fields + 4, "opcode, functions, registers");
  uint32_t match = LowerCase(operands[0]) == "custom_0"
                       ? kTpuOpcode
                       : assembly.ParseConstant(operands[0], 0, kOpcodeMask);
  const bool has_rs3 = fields == 3 && operands.size() == fields + 4;
  if (fields > 1) match |= assembly.ParseConstant(operands[1], 0, 7) << 12;
  if (fields > 2) match |= assembly.ParseConstant(operands[2], 0, has_rs3 ? 3 : 127) << 25;
  if (has_rs3) {
    match |= uint32_t{RegisterIn(operands.back())} << 27;
    operands.pop_back();
  }
  operands.erase(operands.begin(), operands.begin() + fields);
  const bool is_load = format.form == ScalarForm::kImmediate && operands.size() == 2;
  EmitScalar(assembly, match, is_load ? ScalarForm::kLoad : format.form, operands);
}

void Insn(Assembly& assembly, std::string_view text) {
  Scanner scanner(text);
  const std::string name = LowerCase(scanner.Word());
  for (const RawFormat& format : kRawFormats) {
    if (format.name == name) return EmitRaw(assembly, format, scanner.Rest());
  }
  const Operands operands = OperandsOf(text, 1, 2, "[4,] word");
  if (operands.size() == 2) assembly.ParseConstant(operands[0], 4, 4);
  assembly.EmitData(assembly.Parse(operands.back()), kInstructionBytes);
}

void AddOrderedAtomics(Keywords& keywords, const ScalarOpInfo& op) {
  for (int32_t ordering = 1; ordering < static_cast<int32_t>(std::size(kOrderingSuffixes));
       ++ordering) {
    const uint32_t match = op.match | EncodeOperands(op.form, {0, 0, 0, 0, 0, ordering});
    keywords[std::string(op.mnemonic).append(kOrderingSuffixes[ordering])] =
        [match, &op](Assembly& assembly, std::string_view text) {
          EmitScalar(assembly, match, op.form, SplitOperands(text));
        };
  }
}

}  // namespace

void AddScalarInstructions(Keywords& keywords) {
  std::map<std::string_view, Mnemonic> mnemonics;
  for (const ScalarOpInfo& op : kScalarOps) mnemonics[op.mnemonic].code = &op - kScalarOps.data();
  for (const Step& step : kPseudoSteps) mnemonics[step.mnemonic].steps.push_back(step);
  for (const auto& [name, mnemonic] : mnemonics) keywords.emplace(name, mnemonic);
  for (const ScalarOpInfo& op : kScalarOps) {
    if (IsAtomic(op.form)) AddOrderedAtomics(keywords, op);
  }
  for (const CompressedOpInfo& op : kCompressedOps) {
    keywords.emplace(op.mnemonic, [&op](Assembly& assembly, std::string_view text) {
      EmitCompressed(assembly, op, SplitOperands(text));
    });
  }

  keywords["li"] = [](Assembly& assembly, std::string_view text) {
    EmitLoad(assembly, Gap::Kind::kLoadImmediate, text);
  };
  keywords["la"] = keywords["lla"] = [](Assembly& assembly, std::string_view text) {
    EmitLoad(assembly, Gap::Kind::kLoadAddress, text);
  };
  keywords["call"] = Call;
  keywords["tail"] = Tail;
  keywords["jump"] = Jump;
  keywords[".insn"] = Insn;
}

}  // namespace tpuvp::assembler
