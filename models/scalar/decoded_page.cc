#include "models/scalar/decoded_page.h"

#include <algorithm>
#include <cstring>

#include "models/arch/isa/operand_syntax.h"
#include "models/scalar/registers.h"

namespace tpuvp {
namespace {

// Keeps a run's cycles within 16 bits, and so few that little has to be stepped before a deadline.
constexpr int kMaxRunInstructions = 64;

// Constant even where the compiler does not optimise.
template <uint8_t kCode>
constexpr bool Is(uint8_t code) {
  return code == kCode;
}
template <uint8_t kFirst, uint8_t kLast>
constexpr bool IsFromTo(uint8_t code) {
  return code >= kFirst && code <= kLast;
}

// If it is not a taken branch or a jump.
int64_t CyclesOf(uint8_t code, const ScalarConfig& config) {
  const ScalarForm form = kScalarOps[code].form;
  if (IsFromTo<ScalarCode("lb"), ScalarCode("lwu")>(code) || form == ScalarForm::kFloatLoad ||
      form == ScalarForm::kLoadReserved) {
    return config.load_cycles;
  }
  if (form == ScalarForm::kAtomic) return config.load_cycles + 1;
  if (IsFromTo<ScalarCode("mul"), ScalarCode("mulhu")>(code) || Is<ScalarCode("mulw")>(code)) {
    return config.multiply_cycles;
  }
  if (IsFromTo<ScalarCode("div"), ScalarCode("remuw")>(code)) return config.divide_cycles;
  if (IsFromTo<ScalarCode("fdiv.s"), ScalarCode("fsqrt.s")>(code) ||
      IsFromTo<ScalarCode("fdiv.d"), ScalarCode("fsqrt.d")>(code)) {
    return config.float_divide_cycles;
  }
  return HasRoundingMode(form) ? config.float_cycles : 1;
}

bool MovesStack(const ScalarInstruction& in) {
  return in.rd == kStackPointer && in.rs1 == kStackPointer &&
         ((Is<ScalarCode("addi")>(in.code) && in.immediate < 0) || Is<ScalarCode("add")>(in.code) ||
          Is<ScalarCode("sub")>(in.code));
}

uint8_t RoutineOf(const ScalarInstruction& in) {
  constexpr uint8_t kFirstForTheCore = ScalarCode("ecall");
  const ScalarForm form = kScalarOps[in.code].form;
  if ((kScalarOps[in.code].match & kOpcodeMask) == kTpuOpcode) return kTpuRoutine;
  if (in.code >= kFirstForTheCore || IsAtomic(form)) return kCoreRoutine;
  if (IsFromTo<ScalarCode("fmadd.s"), ScalarCode("fmv.d.x")>(in.code)) return kFloatRoutine;
  if (MovesStack(in)) return kMoveStackRoutine;
  const bool is_sum = Is<ScalarCode("add")>(in.code) || Is<ScalarCode("addi")>(in.code) ||
                      Is<ScalarCode("lui")>(in.code);
  return is_sum ? kSumRoutine : in.code;
}

Op OpForTheCore(uint8_t code, uint64_t pc, int bytes) {
  Op op{kCoreRoutine, code};
  op.offset = pc % kPageBytes;
  op.bytes = bytes;
  return op;
}

bool EndsRun(const Op& op) {
  return op.routine == kCoreRoutine || op.routine == kTpuRoutine ||
         IsFromTo<ScalarCode("jal"), ScalarCode("jalr")>(op.code);
}

}  // namespace

Op DecodeOp(uint32_t word, uint64_t pc, const ScalarConfig& config) {
  Op op = OpForTheCore(kIllegalCode, pc, InstructionBytes(word));
  const std::optional<ScalarInstruction> in = DecodeScalarInstruction(word);
  if (!in) return op;
  const bool writes_float = SyntaxOf(kScalarOps[in->code].form).letters.substr(0, 1) == "D";
  op.routine = RoutineOf(*in);
  op.code = in->code;
  op.rd = in->rd == 0 && !writes_float ? kDiscardRegister : in->rd;
  op.rs1 = in->rs1;
  op.rs2 = in->rs2;
  op.immediate = in->immediate | in->rs3 << 8;
  op.instructions_left = 1;
  op.cycles_left = CyclesOf(in->code, config);
  return op;
}

Op RunEndAfter(const Op& op) {
  Op end{};
  end.offset = op.offset + op.bytes;
  return end;
}

void DecodedPage::DecodeRun(uint64_t offset, const PageBytes& bytes, const ScalarConfig& config) {
  const size_t first = ops_.size();
  do {
    uint32_t word = 0;
    std::memcpy(&word, &bytes[offset], std::min<uint64_t>(sizeof word, kPageBytes - offset));
    const bool crosses = offset + InstructionBytes(word) > kPageBytes;
    ops_.push_back(crosses ? OpForTheCore(kCrossesPagesCode, offset, kInstructionBytes)
                           : DecodeOp(word, offset, config));
    entries_[offset / kCompressedBytes] = ops_.size();
    offset += ops_.back().bytes;
  } while (!EndsRun(ops_.back()) && offset < kPageBytes && Find(offset) == nullptr &&
           ops_.size() - first < kMaxRunInstructions);
  ops_.push_back(RunEndAfter(ops_.back()));

  for (size_t index = ops_.size() - 1; index-- > first;) {
    ops_[index].instructions_left += ops_[index + 1].instructions_left;
    ops_[index].cycles_left += ops_[index + 1].cycles_left;
  }
}

bool DecodedPage::Covers(uint64_t offset, uint64_t bytes) const {
  const uint64_t first = offset / kCompressedBytes;
  const uint64_t last = (offset + bytes - 1) / kCompressedBytes;
  const uint16_t before = first > 0 ? entries_[first - 1] : 0;
  return (before != 0 && ops_[before - 1].bytes == kInstructionBytes) ||
         std::any_of(&entries_[first], &entries_[last] + 1,
                     [](uint16_t entry) { return entry != 0; });
}

}  // namespace tpuvp
