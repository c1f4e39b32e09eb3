#include "firmware/assembler/encoding.h"

#include <fmt/core.h>

#include "firmware/elf/bytes.h"

namespace tpuvp::assembler {
namespace {

constexpr uint8_t kAddi = ScalarCode("addi");
constexpr uint8_t kAddiw = ScalarCode("addiw");
constexpr uint8_t kAuipc = ScalarCode("auipc");
constexpr uint8_t kJal = ScalarCode("jal");
constexpr uint8_t kLui = ScalarCode("lui");
constexpr uint8_t kSlli = ScalarCode("slli");

constexpr int64_t kBranchReach = 1 << 12;
constexpr int64_t kJumpReach = 1 << 20;
constexpr uint32_t kInvertCondition = 1 << 12;

void CheckRange(int64_t value, int64_t least, int64_t most) {
  if (value < least || value > most) {
    throw SourceError(fmt::format("the immediate {} is outside {} to {}", value, least, most));
  }
}

void CheckTarget(int64_t distance, int64_t reach) {
  if (distance < -reach || distance >= reach) {
    throw SourceError(
        fmt::format("the target is {} bytes away, but this reaches {}; call and jump reach further",
                    distance, reach));
  }
  if (distance % 2 != 0) throw SourceError("the target is at an odd address");
}

void Append(std::string& code, uint8_t op, uint8_t rd, uint8_t rs1, int64_t immediate) {
  AppendValue(code, Encode(ScalarInstruction{op, rd, rs1, 0, 0, static_cast<int32_t>(immediate)}));
}

// The same sequence as GNU as chooses.
void AppendConstant(std::string& code, uint8_t rd, int64_t value) {
  const int64_t low = Low12(value);
  const int64_t high = static_cast<uint64_t>(value) - low;
  if (value == static_cast<int32_t>(value)) {
    if (high != 0) Append(code, kLui, rd, 0, high);
    if (low != 0 || high == 0) Append(code, kAddiw, rd, high != 0 ? rd : 0, low);
    return;
  }
  const int shift = __builtin_ctzll(high);
  AppendConstant(code, rd, high >> shift);
  Append(code, kSlli, rd, rd, shift);
  if (low != 0) Append(code, kAddi, rd, rd, low);
}

void AppendBranch(std::string& code, const ScalarInstruction& branch, int64_t distance) {
  if (distance >= -kBranchReach && distance < kBranchReach) {
    AppendValue(code, Encode(branch) | ImmediateBits(ScalarForm::kBranch, distance));
    return;
  }
  AppendValue(code, (Encode(branch) ^ kInvertCondition) |
                        ImmediateBits(ScalarForm::kBranch, 2 * kInstructionBytes));
  const int64_t rest = static_cast<uint64_t>(distance) - kInstructionBytes;
  AppendValue(code, kScalarOps[kJal].match | ImmediateBits(ScalarForm::kJump, rest));
}

}  // namespace

void CheckFits(int64_t value, int bytes) {
  const int bits = 8 * bytes;
  if (bits < 64 && (value >= int64_t{1} << bits || value < -(int64_t{1} << (bits - 1)))) {
    throw SourceError(fmt::format("{} ({:#x}) does not fit in {} bits", value, value, bits));
  }
}

uint32_t ImmediateBits(ScalarForm form, int64_t value) {
  switch (form) {
    case ScalarForm::kShift:
      CheckRange(value, 0, 63);
      break;
    case ScalarForm::kShiftWord:
      CheckRange(value, 0, 31);
      break;
    case ScalarForm::kBranch:
      CheckTarget(value, kBranchReach);
      break;
    case ScalarForm::kJump:
      CheckTarget(value, kJumpReach);
      break;
    case ScalarForm::kUpper:
      CheckRange(value, 0, 0xfffff);
      value <<= 12;
      break;
    case ScalarForm::kCsr:
    case ScalarForm::kCsrImmediate:
    case ScalarForm::kFence:
      CheckRange(value, 0, 0xfff);
      break;
    default:
      CheckRange(value, -2048, 2047);
  }
  return EncodeOperands(form, {0, 0, 0, 0, 0, static_cast<int32_t>(value)});
}

uint16_t CompressedBits(const Compressed& instruction, int64_t immediate) {
  const CompressedOpInfo& op = *instruction.op;
  const uint32_t word =
      Encode(instruction.expansion) | ImmediateBits(kScalarOps[op.code].form, immediate);
  const std::optional<uint16_t> bits = Compress(op, *DecodeScalarInstruction(word));
  if (bits) return *bits;
  throw SourceError(fmt::format("{} cannot encode these operands; {} can", op.mnemonic,
                                kScalarOps[op.code].mnemonic));
}

void AppendLoadImmediate(std::string& code, uint8_t rd, int64_t value) {
  if (value == Low12(value)) return Append(code, kAddi, rd, 0, value);
  AppendConstant(code, rd, value);
}

void AppendRelaxed(std::string& code, const Gap& gap, int64_t value, uint64_t pc) {
  const int64_t distance = value - pc;
  const uint8_t rd = gap.instruction.rd;
  if (gap.kind == Gap::Kind::kBranch) {
    AppendBranch(code, gap.instruction, distance);
  } else if (gap.kind == Gap::Kind::kLoadAddress && IsWithinUpperReach(distance)) {
    Append(code, kAuipc, rd, 0, distance - Low12(distance));
    Append(code, kAddi, rd, rd, Low12(distance));
  } else {
    AppendLoadImmediate(code, rd, value);
  }
}

uint64_t PaddingOf(const Gap& gap, uint64_t pc) {
  const uint64_t padding = -pc % gap.value.addend;
  return padding <= gap.max_bytes ? padding : 0;
}

void AppendNops(std::string& code, uint64_t bytes) {
  constexpr uint16_t kCompressedNop = 0x0001;
  code.append(bytes % kCompressedBytes, '\0');
  if (bytes % kInstructionBytes >= kCompressedBytes) AppendValue(code, kCompressedNop);
  for (uint64_t i = 0; i < bytes / kInstructionBytes; ++i) Append(code, kAddi, 0, 0, 0);
}

}  // namespace tpuvp::assembler
