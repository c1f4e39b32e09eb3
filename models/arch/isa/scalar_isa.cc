#include "models/arch/isa/scalar_isa.h"

#include <array>

#include "models/arch/isa/compressed_isa.h"
#include "models/arch/isa/operand_syntax.h"

namespace tpuvp {
namespace {

constexpr uint32_t kRd = 31U << 7;
constexpr uint32_t kRs1 = 31U << 15;
constexpr uint32_t kRs2 = 31U << 20;
constexpr uint32_t kRs3 = 31U << 27;

// Which bits of a word are registers and which the immediate. All others name the instruction.
struct Layout {
  uint32_t registers = 0;
  uint32_t immediate = 0;
};

constexpr uint32_t RegisterBitsOf(std::string_view letters) {
  const auto has = [letters](std::string_view any) {
    return letters.find_first_of(any) != std::string_view::npos;
  };
  // A fence must ignore its register fields.
  return (has("dDp") ? kRd : 0) | (has("1Amaus") ? kRs1 : 0) | (has("2B") ? kRs2 : 0) |
         (has("3C") ? kRs3 : 0);
}

constexpr uint32_t ImmediateBitsOf(ScalarForm form) {
  using F = ScalarForm;
  switch (form) {
    case F::kImmediate:
    case F::kLoad:
    case F::kFloatLoad:
    case F::kCsr:
    case F::kCsrImmediate:
    case F::kFence:
      return 0xfff00000;
    case F::kShift:
      return 0x03f00000;
    case F::kShiftWord:
      return 0x01f00000;
    case F::kStore:
    case F::kFloatStore:
    case F::kBranch:
      return 0xfe000f80;
    case F::kJump:
    case F::kUpper:
      return 0xfffff000;
    case F::kLoadReserved:
    case F::kAtomic:
      return 0x06000000;
    default:
      return HasRoundingMode(form) ? 0x00007000 : 0;
  }
}

constexpr auto kLayouts = [] {
  std::array<Layout, static_cast<size_t>(ScalarForm::kFloatWidenInteger) + 1> layouts{};
  for (size_t index = 0; index < layouts.size(); ++index) {
    const auto form = static_cast<ScalarForm>(index);
    layouts[index] = {RegisterBitsOf(SyntaxOf(form).letters), ImmediateBitsOf(form)};
  }
  return layouts;
}();

constexpr Layout LayoutOf(ScalarForm form) { return kLayouts[static_cast<size_t>(form)]; }

constexpr auto kMasks = [] {
  std::array<uint32_t, std::size(kScalarOps)> masks{};
  for (size_t row = 0; row < masks.size(); ++row) {
    const Layout layout = LayoutOf(kScalarOps[row].form);
    masks[row] = ~(layout.registers | layout.immediate);
  }
  return masks;
}();

// Moves `width` bits from one position to another.
constexpr uint32_t Move(uint32_t value, int from, int width, int to) {
  return ((value >> from) & ((1U << width) - 1)) << to;
}

constexpr int32_t SignExtend(uint32_t value, int width) {
  return static_cast<int32_t>(value << (32 - width)) >> (32 - width);
}

// Of an immediate whose bits lie together.
constexpr int PlainImmediateShift(ScalarForm form) {
  if (HasRoundingMode(form)) return 12;
  return IsAtomic(form) ? 25 : 20;
}

int32_t GatherImmediate(ScalarForm form, uint32_t bits) {
  switch (form) {
    case ScalarForm::kImmediate:
    case ScalarForm::kLoad:
    case ScalarForm::kFloatLoad:
      return SignExtend(bits >> 20, 12);
    case ScalarForm::kStore:
    case ScalarForm::kFloatStore:
      return SignExtend(Move(bits, 25, 7, 5) | Move(bits, 7, 5, 0), 12);
    case ScalarForm::kBranch:
      return SignExtend(
          Move(bits, 31, 1, 12) | Move(bits, 7, 1, 11) | Move(bits, 25, 6, 5) | Move(bits, 8, 4, 1),
          13);
    case ScalarForm::kJump:
      return SignExtend(Move(bits, 31, 1, 20) | Move(bits, 12, 8, 12) | Move(bits, 20, 1, 11) |
                            Move(bits, 21, 10, 1),
                        21);
    case ScalarForm::kUpper:
      return static_cast<int32_t>(bits);
    default:
      return static_cast<int32_t>(bits >> PlainImmediateShift(form));
  }
}

uint32_t ScatterImmediate(ScalarForm form, uint32_t value) {
  switch (form) {
    case ScalarForm::kStore:
    case ScalarForm::kFloatStore:
      return Move(value, 5, 7, 25) | Move(value, 0, 5, 7);
    case ScalarForm::kBranch:
      return Move(value, 12, 1, 31) | Move(value, 11, 1, 7) | Move(value, 5, 6, 25) |
             Move(value, 1, 4, 8);
    case ScalarForm::kJump:
      return Move(value, 20, 1, 31) | Move(value, 12, 8, 12) | Move(value, 11, 1, 20) |
             Move(value, 1, 10, 21);
    case ScalarForm::kUpper:
      return value;
    default:
      return value << PlainImmediateShift(form);
  }
}

}  // namespace

std::optional<ScalarInstruction> DecodeScalarInstruction(uint32_t word) {
  if (InstructionBytes(word) == kCompressedBytes) {
    const CompressedOpInfo* op = FindCompressedOp(word);
    return op ? std::optional(Expand(*op, word)) : std::nullopt;
  }
  for (size_t row = 0; row < kMasks.size(); ++row) {
    if ((word & kMasks[row]) != kScalarOps[row].match) continue;
    const ScalarForm form = kScalarOps[row].form;
    const Layout layout = LayoutOf(form);
    const auto reg = [&](int shift) {
      return static_cast<uint8_t>(Move(word & layout.registers, shift, 5, 0));
    };
    return ScalarInstruction{static_cast<uint8_t>(row),
                             reg(7),
                             reg(15),
                             reg(20),
                             reg(27),
                             GatherImmediate(form, word & layout.immediate)};
  }
  return std::nullopt;
}

uint32_t EncodeOperands(ScalarForm form, const ScalarInstruction& operands) {
  const Layout layout = LayoutOf(form);
  const uint32_t registers = Move(operands.rd, 0, 5, 7) | Move(operands.rs1, 0, 5, 15) |
                             Move(operands.rs2, 0, 5, 20) | Move(operands.rs3, 0, 5, 27);
  return (registers & layout.registers) |
         (ScatterImmediate(form, operands.immediate) & layout.immediate);
}

uint32_t Encode(const ScalarInstruction& instruction) {
  const ScalarOpInfo& op = kScalarOps[instruction.code];
  return op.match | EncodeOperands(op.form, instruction);
}

}  // namespace tpuvp
