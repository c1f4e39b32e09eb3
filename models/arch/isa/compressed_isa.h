#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "models/arch/isa/scalar_isa.h"

// The C extension: each 16-bit instruction stands for a row of kScalarOps.

namespace tpuvp {

// Where a compressed instruction has a register: it is implied, or is any from bit 7 or bit 2 on,
// or is one of x8 to x15 there.
enum class CompressedField : uint8_t { kZero, kRa, kSp, kAny7, kAny2, kPopular7, kPopular2 };

struct CompressedOpInfo {
  // Which operand is reserved when it is zero.
  enum class NonZero : uint8_t { kNothing, kImmediate, kRegisterAt7 };

  uint16_t match;  // The instruction with every operand zero.
  std::string_view mnemonic;
  std::string_view letters;  // As ScalarSyntax's.
  uint8_t code;              // Of what it stands for.
  CompressedField rd;
  CompressedField rs1;
  CompressedField rs2;
  // For bits 12 down to 2, the bit of the immediate that each holds, in base 18, or a dot. The
  // immediate is signed if a minus comes first.
  std::string_view immediate;
  NonZero non_zero = NonZero::kNothing;
};

namespace compressed_table {

using N = CompressedOpInfo::NonZero;
inline constexpr auto kZero = CompressedField::kZero;
inline constexpr auto kRa = CompressedField::kRa;
inline constexpr auto kSp = CompressedField::kSp;
inline constexpr auto kAny7 = CompressedField::kAny7;
inline constexpr auto kAny2 = CompressedField::kAny2;
inline constexpr auto kPop7 = CompressedField::kPopular7;
inline constexpr auto kPop2 = CompressedField::kPopular2;

// The first row that matches counts.
// clang-format off
inline constexpr CompressedOpInfo kRows[] = {
    {0x0000, "c.addi4spn", "d1i", ScalarCode("addi"),   kPop2, kSp,   kZero, "54987623...", N::kImmediate},
    {0x2000, "c.fld",      "Dm",  ScalarCode("fld"),    kPop2, kPop7, kZero, "543...76..."},
    {0x4000, "c.lw",       "dm",  ScalarCode("lw"),     kPop2, kPop7, kZero, "543...26..."},
    {0x6000, "c.ld",       "dm",  ScalarCode("ld"),     kPop2, kPop7, kZero, "543...76..."},
    {0xa000, "c.fsd",      "Bm",  ScalarCode("fsd"),    kZero, kPop7, kPop2, "543...76..."},
    {0xc000, "c.sw",       "2m",  ScalarCode("sw"),     kZero, kPop7, kPop2, "543...26..."},
    {0xe000, "c.sd",       "2m",  ScalarCode("sd"),     kZero, kPop7, kPop2, "543...76..."},

    {0x0001, "c.nop",      "",    ScalarCode("addi"),   kZero, kZero, kZero},
    {0x0001, "c.addi",     "di",  ScalarCode("addi"),   kAny7, kAny7, kZero, "-5.....43210"},
    {0x2001, "c.addiw",    "di",  ScalarCode("addiw"),  kAny7, kAny7, kZero, "-5.....43210", N::kRegisterAt7},
    {0x4001, "c.li",       "di",  ScalarCode("addi"),   kAny7, kZero, kZero, "-5.....43210"},
    {0x6101, "c.addi16sp", "di",  ScalarCode("addi"),   kSp,   kSp,   kZero, "-9.....46875", N::kImmediate},
    {0x6001, "c.lui",      "di",  ScalarCode("lui"),    kAny7, kZero, kZero, "-h.....gfedc", N::kImmediate},
    {0x8001, "c.srli",     "di",  ScalarCode("srli"),   kPop7, kPop7, kZero, "5.....43210"},
    {0x8401, "c.srai",     "di",  ScalarCode("srai"),   kPop7, kPop7, kZero, "5.....43210"},
    {0x8801, "c.andi",     "di",  ScalarCode("andi"),   kPop7, kPop7, kZero, "-5.....43210"},
    {0x8c01, "c.sub",      "d2",  ScalarCode("sub"),    kPop7, kPop7, kPop2},
    {0x8c21, "c.xor",      "d2",  ScalarCode("xor"),    kPop7, kPop7, kPop2},
    {0x8c41, "c.or",       "d2",  ScalarCode("or"),     kPop7, kPop7, kPop2},
    {0x8c61, "c.and",      "d2",  ScalarCode("and"),    kPop7, kPop7, kPop2},
    {0x9c01, "c.subw",     "d2",  ScalarCode("subw"),   kPop7, kPop7, kPop2},
    {0x9c21, "c.addw",     "d2",  ScalarCode("addw"),   kPop7, kPop7, kPop2},
    {0xa001, "c.j",        "t",   ScalarCode("jal"),    kZero, kZero, kZero, "-b498a673215"},
    {0xc001, "c.beqz",     "1t",  ScalarCode("beq"),    kZero, kPop7, kZero, "-843...76215"},
    {0xe001, "c.bnez",     "1t",  ScalarCode("bne"),    kZero, kPop7, kZero, "-843...76215"},

    {0x0002, "c.slli",     "di",  ScalarCode("slli"),   kAny7, kAny7, kZero, "5.....43210"},
    {0x2002, "c.fldsp",    "Dm",  ScalarCode("fld"),    kAny7, kSp,   kZero, "5.....43876"},
    {0x4002, "c.lwsp",     "dm",  ScalarCode("lw"),     kAny7, kSp,   kZero, "5.....43276", N::kRegisterAt7},
    {0x6002, "c.ldsp",     "dm",  ScalarCode("ld"),     kAny7, kSp,   kZero, "5.....43876", N::kRegisterAt7},
    {0x8002, "c.jr",       "1",   ScalarCode("jalr"),   kZero, kAny7, kZero, "", N::kRegisterAt7},
    {0x8002, "c.mv",       "d2",  ScalarCode("add"),    kAny7, kZero, kAny2},
    {0x9002, "c.ebreak",   "",    ScalarCode("ebreak"), kZero, kZero, kZero},
    {0x9002, "c.jalr",     "1",   ScalarCode("jalr"),   kRa,   kAny7, kZero},
    {0x9002, "c.add",      "d2",  ScalarCode("add"),    kAny7, kAny7, kAny2},
    {0xa002, "c.fsdsp",    "Bm",  ScalarCode("fsd"),    kZero, kSp,   kAny2, "543876....."},
    {0xc002, "c.swsp",     "2m",  ScalarCode("sw"),     kZero, kSp,   kAny2, "543276....."},
    {0xe002, "c.sdsp",     "2m",  ScalarCode("sd"),     kZero, kSp,   kAny2, "543876....."},
};
// clang-format on

}  // namespace compressed_table

inline constexpr const auto& kCompressedOps = compressed_table::kRows;

// Null for an illegal or a reserved instruction.
const CompressedOpInfo* FindCompressedOp(uint16_t bits);

ScalarInstruction Expand(const CompressedOpInfo& op, uint16_t bits);

// Nothing if the row has no room for these operands.
std::optional<uint16_t> Compress(const CompressedOpInfo& op, const ScalarInstruction& expansion);

}  // namespace tpuvp
