#include "firmware/compiler/ir/graph/folding.h"

#include <algorithm>
#include <cstring>

#include "models/arch/numerics/number_formats.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler {
namespace {

uint32_t BitsOf(float value) { return BitCast<uint32_t>(value); }

int64_t Saturate(double value, double lowest, double highest) {
  return value != value ? 0 : static_cast<int64_t>(std::clamp(value, lowest, highest));
}

// Only the low 32 bits of the result count.
std::optional<int64_t> Evaluate(uint8_t code, uint32_t a, uint32_t b) {
  const int64_t signed_a = static_cast<int32_t>(a);
  const int64_t signed_b = static_cast<int32_t>(b);
  const auto real = BitCast<float>(a);
  // clang-format off
  switch (code) {
    case VectorCode("v.move"): return a;
    case VectorCode("v.add"): return a + b;
    case VectorCode("v.sub"): return a - b;
    case VectorCode("v.mul"): return a * b;
    case VectorCode("v.mulh"): return signed_a * signed_b >> 32;
    case VectorCode("v.mulhu"): return uint64_t{a} * b >> 32;
    case VectorCode("v.div"): return b == 0 ? -1 : signed_a / signed_b;
    case VectorCode("v.divu"): return b == 0 ? UINT32_MAX : a / b;
    case VectorCode("v.rem"): return b == 0 ? signed_a : signed_a % signed_b;
    case VectorCode("v.remu"): return b == 0 ? a : a % b;
    case VectorCode("v.min"): return std::min(signed_a, signed_b);
    case VectorCode("v.max"): return std::max(signed_a, signed_b);
    case VectorCode("v.minu"): return std::min(a, b);
    case VectorCode("v.maxu"): return std::max(a, b);
    case VectorCode("v.and"): return a & b;
    case VectorCode("v.or"): return a | b;
    case VectorCode("v.xor"): return a ^ b;
    case VectorCode("v.sll"): return b > 31 ? 0 : a << b;
    case VectorCode("v.srl"): return b > 31 ? 0 : a >> b;
    case VectorCode("v.sra"): return signed_a >> std::min(b, 31U);
    case VectorCode("v.popcnt"): return __builtin_popcount(a);
    case VectorCode("v.clz"): return a == 0 ? 32 : __builtin_clz(a);
    case VectorCode("v.eq"): return a == b;
    case VectorCode("v.ne"): return a != b;
    case VectorCode("v.lt"): return signed_a < signed_b;
    case VectorCode("v.le"): return signed_a <= signed_b;
    case VectorCode("v.ltu"): return a < b;
    case VectorCode("v.leu"): return a <= b;
    case VectorCode("v.round.bf16"): return BitsOf(RoundToType(ElementType::kBf16, real));
    case VectorCode("v.round.f16"): return BitsOf(RoundToType(ElementType::kF16, real));
    case VectorCode("v.round.f8e4m3fn"): return BitsOf(RoundToType(ElementType::kF8E4M3, real));
    case VectorCode("v.round.f8e5m2"): return BitsOf(RoundToType(ElementType::kF8E5M2, real));
    case VectorCode("v.round.f4e2m1fn"): return BitsOf(RoundToType(ElementType::kF4E2M1, real));
    case VectorCode("v.round.f8e8m0fnu"): return BitsOf(RoundToType(ElementType::kF8E8M0, real));
    case VectorCode("v.cvt.f32.i32"): return BitsOf(static_cast<float>(signed_a));
    case VectorCode("v.cvt.f32.u32"): return BitsOf(static_cast<float>(a));
    case VectorCode("v.cvt.i32.f32"): return Saturate(real, INT32_MIN, INT32_MAX);
    case VectorCode("v.cvt.u32.f32"): return Saturate(real, 0, UINT32_MAX);
    default: return std::nullopt;
  }
  // clang-format on
}

// An operand that leaves the other one as it is.
struct Neutral {
  std::string_view mnemonic;
  uint32_t bits;
  enum { kRight, kEither } side;
};

constexpr Neutral kNeutrals[] = {
    {"v.add", 0, Neutral::kEither}, {"v.or", 0, Neutral::kEither},
    {"v.xor", 0, Neutral::kEither}, {"v.maxu", 0, Neutral::kEither},
    {"v.mul", 1, Neutral::kEither}, {"v.and", ~0U, Neutral::kEither},
    {"v.sub", 0, Neutral::kRight},  {"v.sll", 0, Neutral::kRight},
    {"v.srl", 0, Neutral::kRight},  {"v.sra", 0, Neutral::kRight},
    {"v.div", 1, Neutral::kRight},  {"v.divu", 1, Neutral::kRight},
};

bool ZeroAbsorbs(uint8_t code) {
  return code == VectorCode("v.mul") || code == VectorCode("v.mulhu") ||
         code == VectorCode("v.and") || code == VectorCode("v.minu");
}

}  // namespace

std::optional<uint32_t> FoldLane(const VectorOpInfo& instruction, const KnownOperands& operands) {
  const std::optional<uint32_t> a = operands.front();
  const std::optional<uint32_t> b = operands.back();
  if (a && b) return Evaluate(instruction.code, *a, *b);
  if ((a == 0U || b == 0U) && ZeroAbsorbs(instruction.code)) return 0;
  return std::nullopt;
}

std::optional<int> PassedOperand(const VectorOpInfo& instruction, const KnownOperands& operands) {
  if (instruction.code == VectorCode("v.select") && operands[0]) return *operands[0] != 0 ? 1 : 2;
  for (const Neutral& neutral : kNeutrals) {
    if (neutral.mnemonic != instruction.mnemonic) continue;
    if (operands[1] == neutral.bits) return 0;
    if (neutral.side == Neutral::kEither && operands[0] == neutral.bits) return 1;
  }
  return std::nullopt;
}

uint32_t LaneBitsAt(ElementType element, std::string_view bytes, int64_t index) {
  const int size = BytesOf(element);
  uint32_t bits = 0;
  std::memcpy(&bits, bytes.data() + index * size, std::min<size_t>(size, sizeof bits));
  if (IsFloat(element)) return BitsOf(FloatOfBits(element, bits));
  if (IsInt4(element)) return Int4Value(element, bits);
  const int spare = 32 - 8 * size;
  return IsSigned(element) ? static_cast<int32_t>(bits << spare) >> spare : bits;
}

}  // namespace tpuvp::compiler
