#include "models/arch/isa/compressed_isa.h"

#include <array>

namespace tpuvp {
namespace {

// The register is `first` plus what the masked bits hold.
struct FieldLayout {
  uint8_t first;
  int shift = 0;
  uint16_t mask = 0;

  constexpr uint8_t Get(uint16_t bits) const { return first + (bits >> shift & mask); }
  constexpr uint16_t Put(uint8_t reg) const { return ((reg - first) & mask) << shift; }
};

constexpr FieldLayout LayoutOf(CompressedField field) {
  constexpr FieldLayout kFields[] = {{0}, {1}, {2}, {0, 7, 31}, {0, 2, 31}, {8, 7, 7}, {8, 2, 7}};
  return kFields[static_cast<size_t>(field)];
}

// Calls visit(bit of the instruction, bit of the immediate), from the instruction's top down.
template <typename Visit>
constexpr void ForEachImmediateBit(const CompressedOpInfo& op, Visit visit) {
  int position = 12;
  for (const char digit : op.immediate) {
    if (digit == '-') continue;
    if (digit != '.') visit(position, digit <= '9' ? digit - '0' : digit - 'a' + 10);
    --position;
  }
}

constexpr auto kOperandBits = [] {
  std::array<uint16_t, std::size(kCompressedOps)> masks{};
  for (size_t row = 0; row < masks.size(); ++row) {
    const CompressedOpInfo& op = kCompressedOps[row];
    for (const CompressedField field : {op.rd, op.rs1, op.rs2}) {
      masks[row] |= LayoutOf(field).mask << LayoutOf(field).shift;
    }
    ForEachImmediateBit(op, [&](int position, int) { masks[row] |= 1 << position; });
  }
  return masks;
}();

int32_t ImmediateOf(const CompressedOpInfo& op, uint16_t bits) {
  int32_t value = 0;
  ForEachImmediateBit(op, [&](int position, int bit) {
    const int32_t weight = (bits >> position & 1) << bit;
    value += position == 12 && op.immediate.front() == '-' ? -weight : weight;
  });
  return value;
}

bool IsReserved(const CompressedOpInfo& op, uint16_t bits) {
  using NonZero = CompressedOpInfo::NonZero;
  return (op.non_zero == NonZero::kImmediate && ImmediateOf(op, bits) == 0) ||
         (op.non_zero == NonZero::kRegisterAt7 && LayoutOf(CompressedField::kAny7).Get(bits) == 0);
}

}  // namespace

const CompressedOpInfo* FindCompressedOp(uint16_t bits) {
  for (size_t row = 0; row < kOperandBits.size(); ++row) {
    const CompressedOpInfo& op = kCompressedOps[row];
    if ((bits & ~kOperandBits[row]) == op.match) return IsReserved(op, bits) ? nullptr : &op;
  }
  return nullptr;
}

ScalarInstruction Expand(const CompressedOpInfo& op, uint16_t bits) {
  return {
      op.code, LayoutOf(op.rd).Get(bits), LayoutOf(op.rs1).Get(bits), LayoutOf(op.rs2).Get(bits),
      0,       ImmediateOf(op, bits)};
}

std::optional<uint16_t> Compress(const CompressedOpInfo& op, const ScalarInstruction& expansion) {
  uint16_t bits = op.match | LayoutOf(op.rd).Put(expansion.rd) |
                  LayoutOf(op.rs1).Put(expansion.rs1) | LayoutOf(op.rs2).Put(expansion.rs2);
  ForEachImmediateBit(
      op, [&](int position, int bit) { bits |= (expansion.immediate >> bit & 1) << position; });
  const std::optional<ScalarInstruction> decoded = DecodeScalarInstruction(bits);
  if (!decoded || Encode(*decoded) != Encode(expansion)) return std::nullopt;
  return bits;
}

}  // namespace tpuvp
