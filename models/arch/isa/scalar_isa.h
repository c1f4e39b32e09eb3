#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string_view>

#include "models/arch/isa/units.h"

// The scalar core's instructions: RV64G, and the TPU instructions in the custom-0 opcode.
// compressed_isa.h has their 16-bit forms.

namespace tpuvp {

inline constexpr int kScalarRegisters = 32;
inline constexpr int kInstructionBytes = 4;
inline constexpr int kCompressedBytes = 2;

// Of the instruction that begins with these bits.
constexpr int InstructionBytes(uint32_t word) {
  return (word & 3) == 3 ? kInstructionBytes : kCompressedBytes;
}

inline constexpr std::string_view kRegisterNames[kScalarRegisters] = {
    "zero", "ra", "sp", "gp", "tp",  "t0",  "t1", "t2", "s0", "s1", "a0",
    "a1",   "a2", "a3", "a4", "a5",  "a6",  "a7", "s2", "s3", "s4", "s5",
    "s6",   "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6"};

inline constexpr std::string_view kFloatRegisterNames[kScalarRegisters] = {
    "ft0", "ft1", "ft2", "ft3", "ft4",  "ft5",  "ft6", "ft7", "fs0",  "fs1", "fa0",
    "fa1", "fa2", "fa3", "fa4", "fa5",  "fa6",  "fa7", "fs2", "fs3",  "fs4", "fs5",
    "fs6", "fs7", "fs8", "fs9", "fs10", "fs11", "ft8", "ft9", "ft10", "ft11"};

// By their number in an instruction and in frm. 5 and 6 are reserved.
inline constexpr std::string_view kRoundingNames[] = {"rne", "rtz", "rdn", "rup",
                                                      "rmm", "",    "",    "dyn"};
inline constexpr int kDynamicRounding = 7;

// What an atomic's mnemonic ends in, by its aq and rl bits.
inline constexpr std::string_view kOrderingSuffixes[] = {"", ".rl", ".aq", ".aqrl"};

// An instruction's operands in assembly order. The form also fixes where they lie in the word.
enum class ScalarForm : uint8_t {
  kNone,             //
  kRegister,         // rd, rs1, rs2
  kImmediate,        // rd, rs1, immediate
  kShift,            // rd, rs1, immediate    0 to 63
  kShiftWord,        // rd, rs1, immediate    0 to 31
  kLoad,             // rd, immediate(rs1)    jalr too
  kStore,            // rs2, immediate(rs1)
  kBranch,           // rs1, rs2, target      immediate is target - pc
  kJump,             // rd, target            immediate is target - pc
  kUpper,            // rd, immediate >> 12
  kCsr,              // rd, csr, rs1          immediate is the CSR's number
  kCsrImmediate,     // rd, csr, value        the 5-bit value is in rs1
  kFence,            // predecessors, successors    immediate is bits 20-31
  kDescriptor,       // rs2 = descriptor
  kQueueDescriptor,  // rs1 = queue, rs2 = descriptor
  kQueueSemaphore,   // rs1 = queue, rs2 = semaphore, rs3 = count
  kSemaphoreRead,    // rd, rs2 = semaphore
  kSemaphoreTry,     // rd, rs2 = semaphore, rs3 = count
  kSemaphoreWatch,   // rs2 = semaphore, rs3 = level
  // The immediate of an atomic is its aq and rl bits.
  kLoadReserved,  // rd, (rs1)
  kAtomic,        // rd, rs2, (rs1)
  kFloatLoad,     // fd, immediate(rs1)
  kFloatStore,    // fs2, immediate(rs1)
  kFloatExact,    // fd, fs1, fs2
  kFloatCompare,  // rd, fs1, fs2
  kFloatMoveOut,  // rd, fs1
  kFloatMoveIn,   // fd, rs1
  // The immediate of the rest is a rounding mode.
  kFloatFused,         // fd, fs1, fs2, fs3
  kFloatBinary,        // fd, fs1, fs2
  kFloatUnary,         // fd, fs1
  kFloatToInteger,     // rd, fs1
  kFloatFromInteger,   // fd, rs1
  kFloatWiden,         // fd, fs1    never rounds
  kFloatWidenInteger,  // fd, rs1    never rounds
};

constexpr bool IsAtomic(ScalarForm form) {
  return form == ScalarForm::kLoadReserved || form == ScalarForm::kAtomic;
}
constexpr bool IsFloatingPoint(ScalarForm form) { return form >= ScalarForm::kFloatLoad; }
constexpr bool HasRoundingMode(ScalarForm form) { return form >= ScalarForm::kFloatFused; }

struct ScalarOpInfo {
  uint32_t match;  // The word with every operand zero.
  std::string_view mnemonic;
  ScalarForm form;
  std::string_view summary;
};

inline constexpr uint32_t kOpcodeMask = 0x7f;
inline constexpr uint32_t kTpuOpcode = 0x0b;

// Of a TPU instruction, which has the R4 format.
constexpr uint32_t Funct3Of(uint32_t word) { return word >> 12 & 7; }
constexpr uint32_t Funct2Of(uint32_t word) { return word >> 25 & 3; }
constexpr EntryKind EntryKindOf(uint32_t word) {
  return static_cast<EntryKind>(Funct2Of(word) << 3 | Funct3Of(word));
}
constexpr uint32_t TpuMatch(EntryKind kind) {
  const auto number = static_cast<uint32_t>(kind);
  return (number >> 3) << 25 | (number & 7) << 12 | kTpuOpcode;
}

namespace scalar_table {

using F = ScalarForm;

// clang-format off
inline constexpr ScalarOpInfo kRows[] = {
    {0x00000037, "lui", F::kUpper, "Load upper immediate"},
    {0x00000017, "auipc", F::kUpper, "Add upper immediate to pc"},
    {0x0000006f, "jal", F::kJump, "Jump and link"},
    {0x00000067, "jalr", F::kLoad, "Jump to a register and link"},
    {0x00000063, "beq", F::kBranch, "Branch if equal"},
    {0x00001063, "bne", F::kBranch, "Branch if not equal"},
    {0x00004063, "blt", F::kBranch, "Branch if less"},
    {0x00005063, "bge", F::kBranch, "Branch if greater or equal"},
    {0x00006063, "bltu", F::kBranch, "Branch if less, unsigned"},
    {0x00007063, "bgeu", F::kBranch, "Branch if greater or equal, unsigned"},

    {0x00000003, "lb", F::kLoad, "Load 8 bits"},
    {0x00001003, "lh", F::kLoad, "Load 16 bits"},
    {0x00002003, "lw", F::kLoad, "Load 32 bits"},
    {0x00003003, "ld", F::kLoad, "Load 64 bits"},
    {0x00004003, "lbu", F::kLoad, "Load 8 bits, unsigned"},
    {0x00005003, "lhu", F::kLoad, "Load 16 bits, unsigned"},
    {0x00006003, "lwu", F::kLoad, "Load 32 bits, unsigned"},
    {0x00000023, "sb", F::kStore, "Store 8 bits"},
    {0x00001023, "sh", F::kStore, "Store 16 bits"},
    {0x00002023, "sw", F::kStore, "Store 32 bits"},
    {0x00003023, "sd", F::kStore, "Store 64 bits"},

    {0x00000013, "addi", F::kImmediate, "Add"},
    {0x00002013, "slti", F::kImmediate, "Set if less"},
    {0x00003013, "sltiu", F::kImmediate, "Set if less, unsigned"},
    {0x00004013, "xori", F::kImmediate, "Exclusive or"},
    {0x00006013, "ori", F::kImmediate, "Or"},
    {0x00007013, "andi", F::kImmediate, "And"},
    {0x00001013, "slli", F::kShift, "Shift left"},
    {0x00005013, "srli", F::kShift, "Shift right"},
    {0x40005013, "srai", F::kShift, "Shift right with sign"},
    {0x0000001b, "addiw", F::kImmediate, "Add, 32 bits"},
    {0x0000101b, "slliw", F::kShiftWord, "Shift left, 32 bits"},
    {0x0000501b, "srliw", F::kShiftWord, "Shift right, 32 bits"},
    {0x4000501b, "sraiw", F::kShiftWord, "Shift right with sign, 32 bits"},

    {0x00000033, "add", F::kRegister, "Add"},
    {0x40000033, "sub", F::kRegister, "Subtract"},
    {0x00001033, "sll", F::kRegister, "Shift left"},
    {0x00002033, "slt", F::kRegister, "Set if less"},
    {0x00003033, "sltu", F::kRegister, "Set if less, unsigned"},
    {0x00004033, "xor", F::kRegister, "Exclusive or"},
    {0x00005033, "srl", F::kRegister, "Shift right"},
    {0x40005033, "sra", F::kRegister, "Shift right with sign"},
    {0x00006033, "or", F::kRegister, "Or"},
    {0x00007033, "and", F::kRegister, "And"},
    {0x0000003b, "addw", F::kRegister, "Add, 32 bits"},
    {0x4000003b, "subw", F::kRegister, "Subtract, 32 bits"},
    {0x0000103b, "sllw", F::kRegister, "Shift left, 32 bits"},
    {0x0000503b, "srlw", F::kRegister, "Shift right, 32 bits"},
    {0x4000503b, "sraw", F::kRegister, "Shift right with sign, 32 bits"},

    {0x02000033, "mul", F::kRegister, "Low half of the product"},
    {0x02001033, "mulh", F::kRegister, "High half of the product"},
    {0x02002033, "mulhsu", F::kRegister, "High half of the product, signed by unsigned"},
    {0x02003033, "mulhu", F::kRegister, "High half of the product, unsigned"},
    {0x02004033, "div", F::kRegister, "Divide"},
    {0x02005033, "divu", F::kRegister, "Divide, unsigned"},
    {0x02006033, "rem", F::kRegister, "Remainder"},
    {0x02007033, "remu", F::kRegister, "Remainder, unsigned"},
    {0x0200003b, "mulw", F::kRegister, "Multiply, 32 bits"},
    {0x0200403b, "divw", F::kRegister, "Divide, 32 bits"},
    {0x0200503b, "divuw", F::kRegister, "Divide, unsigned, 32 bits"},
    {0x0200603b, "remw", F::kRegister, "Remainder, 32 bits"},
    {0x0200703b, "remuw", F::kRegister, "Remainder, unsigned, 32 bits"},

    {0x1000202f, "lr.w", F::kLoadReserved, "Load and reserve, 32 bits"},
    {0x1800202f, "sc.w", F::kAtomic, "Store if still reserved, 32 bits"},
    {0x0800202f, "amoswap.w", F::kAtomic, "Atomic swap, 32 bits"},
    {0x0000202f, "amoadd.w", F::kAtomic, "Atomic add, 32 bits"},
    {0x2000202f, "amoxor.w", F::kAtomic, "Atomic exclusive or, 32 bits"},
    {0x6000202f, "amoand.w", F::kAtomic, "Atomic and, 32 bits"},
    {0x4000202f, "amoor.w", F::kAtomic, "Atomic or, 32 bits"},
    {0x8000202f, "amomin.w", F::kAtomic, "Atomic minimum, 32 bits"},
    {0xa000202f, "amomax.w", F::kAtomic, "Atomic maximum, 32 bits"},
    {0xc000202f, "amominu.w", F::kAtomic, "Atomic minimum, unsigned, 32 bits"},
    {0xe000202f, "amomaxu.w", F::kAtomic, "Atomic maximum, unsigned, 32 bits"},

    {0x1000302f, "lr.d", F::kLoadReserved, "Load and reserve"},
    {0x1800302f, "sc.d", F::kAtomic, "Store if still reserved"},
    {0x0800302f, "amoswap.d", F::kAtomic, "Atomic swap"},
    {0x0000302f, "amoadd.d", F::kAtomic, "Atomic add"},
    {0x2000302f, "amoxor.d", F::kAtomic, "Atomic exclusive or"},
    {0x6000302f, "amoand.d", F::kAtomic, "Atomic and"},
    {0x4000302f, "amoor.d", F::kAtomic, "Atomic or"},
    {0x8000302f, "amomin.d", F::kAtomic, "Atomic minimum"},
    {0xa000302f, "amomax.d", F::kAtomic, "Atomic maximum"},
    {0xc000302f, "amominu.d", F::kAtomic, "Atomic minimum, unsigned"},
    {0xe000302f, "amomaxu.d", F::kAtomic, "Atomic maximum, unsigned"},

    {0x00002007, "flw", F::kFloatLoad, "Load a single"},
    {0x00003007, "fld", F::kFloatLoad, "Load a double"},
    {0x00002027, "fsw", F::kFloatStore, "Store a single"},
    {0x00003027, "fsd", F::kFloatStore, "Store a double"},

    {0x00000043, "fmadd.s", F::kFloatFused, "Multiply and add"},
    {0x00000047, "fmsub.s", F::kFloatFused, "Multiply and subtract"},
    {0x0000004b, "fnmsub.s", F::kFloatFused, "Negated multiply and subtract"},
    {0x0000004f, "fnmadd.s", F::kFloatFused, "Negated multiply and add"},
    {0x00000053, "fadd.s", F::kFloatBinary, "Add"},
    {0x08000053, "fsub.s", F::kFloatBinary, "Subtract"},
    {0x10000053, "fmul.s", F::kFloatBinary, "Multiply"},
    {0x18000053, "fdiv.s", F::kFloatBinary, "Divide"},
    {0x58000053, "fsqrt.s", F::kFloatUnary, "Square root"},
    {0x20000053, "fsgnj.s", F::kFloatExact, "Copy the sign"},
    {0x20001053, "fsgnjn.s", F::kFloatExact, "Copy the opposite sign"},
    {0x20002053, "fsgnjx.s", F::kFloatExact, "Multiply the signs"},
    {0x28000053, "fmin.s", F::kFloatExact, "Minimum"},
    {0x28001053, "fmax.s", F::kFloatExact, "Maximum"},
    {0xa0002053, "feq.s", F::kFloatCompare, "Set if equal"},
    {0xa0001053, "flt.s", F::kFloatCompare, "Set if less"},
    {0xa0000053, "fle.s", F::kFloatCompare, "Set if less or equal"},
    {0xe0001053, "fclass.s", F::kFloatMoveOut, "Classify"},
    {0xc0000053, "fcvt.w.s", F::kFloatToInteger, "Convert to int32"},
    {0xc0100053, "fcvt.wu.s", F::kFloatToInteger, "Convert to uint32"},
    {0xc0200053, "fcvt.l.s", F::kFloatToInteger, "Convert to int64"},
    {0xc0300053, "fcvt.lu.s", F::kFloatToInteger, "Convert to uint64"},
    {0xd0000053, "fcvt.s.w", F::kFloatFromInteger, "Convert from int32"},
    {0xd0100053, "fcvt.s.wu", F::kFloatFromInteger, "Convert from uint32"},
    {0xd0200053, "fcvt.s.l", F::kFloatFromInteger, "Convert from int64"},
    {0xd0300053, "fcvt.s.lu", F::kFloatFromInteger, "Convert from uint64"},
    {0x40100053, "fcvt.s.d", F::kFloatUnary, "Convert from double"},
    {0xe0000053, "fmv.x.w", F::kFloatMoveOut, "Move the bits to an integer register"},
    {0xf0000053, "fmv.w.x", F::kFloatMoveIn, "Move the bits from an integer register"},

    // In the same order as those of single precision.
    {0x02000043, "fmadd.d", F::kFloatFused, "Multiply and add"},
    {0x02000047, "fmsub.d", F::kFloatFused, "Multiply and subtract"},
    {0x0200004b, "fnmsub.d", F::kFloatFused, "Negated multiply and subtract"},
    {0x0200004f, "fnmadd.d", F::kFloatFused, "Negated multiply and add"},
    {0x02000053, "fadd.d", F::kFloatBinary, "Add"},
    {0x0a000053, "fsub.d", F::kFloatBinary, "Subtract"},
    {0x12000053, "fmul.d", F::kFloatBinary, "Multiply"},
    {0x1a000053, "fdiv.d", F::kFloatBinary, "Divide"},
    {0x5a000053, "fsqrt.d", F::kFloatUnary, "Square root"},
    {0x22000053, "fsgnj.d", F::kFloatExact, "Copy the sign"},
    {0x22001053, "fsgnjn.d", F::kFloatExact, "Copy the opposite sign"},
    {0x22002053, "fsgnjx.d", F::kFloatExact, "Multiply the signs"},
    {0x2a000053, "fmin.d", F::kFloatExact, "Minimum"},
    {0x2a001053, "fmax.d", F::kFloatExact, "Maximum"},
    {0xa2002053, "feq.d", F::kFloatCompare, "Set if equal"},
    {0xa2001053, "flt.d", F::kFloatCompare, "Set if less"},
    {0xa2000053, "fle.d", F::kFloatCompare, "Set if less or equal"},
    {0xe2001053, "fclass.d", F::kFloatMoveOut, "Classify"},
    {0xc2000053, "fcvt.w.d", F::kFloatToInteger, "Convert to int32"},
    {0xc2100053, "fcvt.wu.d", F::kFloatToInteger, "Convert to uint32"},
    {0xc2200053, "fcvt.l.d", F::kFloatToInteger, "Convert to int64"},
    {0xc2300053, "fcvt.lu.d", F::kFloatToInteger, "Convert to uint64"},
    {0xd2000053, "fcvt.d.w", F::kFloatWidenInteger, "Convert from int32"},
    {0xd2100053, "fcvt.d.wu", F::kFloatWidenInteger, "Convert from uint32"},
    {0xd2200053, "fcvt.d.l", F::kFloatFromInteger, "Convert from int64"},
    {0xd2300053, "fcvt.d.lu", F::kFloatFromInteger, "Convert from uint64"},
    {0x42000053, "fcvt.d.s", F::kFloatWiden, "Convert from single"},
    {0xe2000053, "fmv.x.d", F::kFloatMoveOut, "Move the bits to an integer register"},
    {0xf2000053, "fmv.d.x", F::kFloatMoveIn, "Move the bits from an integer register"},

    {0x0000000f, "fence", F::kFence, "Nothing: the core's accesses are in order, and only semaphores order the queues"},
    {0x0000100f, "fence.i", F::kNone, "Make earlier stores to code visible"},
    {0x00000073, "ecall", F::kNone, "Trap; with no handler, system call a7 as on Linux"},
    {0x00100073, "ebreak", F::kNone, "Stop in the debugger, make a semihosting call, or trap"},
    {0x30200073, "mret", F::kNone, "Return from a trap"},
    {0x10500073, "wfi", F::kNone, "Sleep until an interrupt of mie is pending"},
    {0x00001073, "csrrw", F::kCsr, "Read and write a CSR"},
    {0x00002073, "csrrs", F::kCsr, "Read a CSR and set bits"},
    {0x00003073, "csrrc", F::kCsr, "Read a CSR and clear bits"},
    {0x00005073, "csrrwi", F::kCsrImmediate, "Read and write a CSR"},
    {0x00006073, "csrrsi", F::kCsrImmediate, "Read a CSR and set bits"},
    {0x00007073, "csrrci", F::kCsrImmediate, "Read a CSR and clear bits"},

    {TpuMatch(EntryKind::kWait), "tpu.wait", F::kQueueSemaphore, "Hold the queue until the semaphore reaches the count, then subtract it"},
    {TpuMatch(EntryKind::kSignal), "tpu.signal", F::kQueueSemaphore, "Add the count to the semaphore once the queue's earlier entries have ended"},
    {TpuMatch(EntryKind::kRead), "tpu.read", F::kSemaphoreRead, "Give the semaphore's value"},
    {TpuMatch(EntryKind::kTry), "tpu.try", F::kSemaphoreTry, "Subtract the count and give 1 if the semaphore has it, else give 0"},
    {TpuMatch(EntryKind::kWatch), "tpu.watch", F::kSemaphoreWatch, "Keep the semaphore interrupt pending while the semaphore has at least this level; 0 stops that"},
};
// clang-format on

constexpr size_t CommandCount() {
  size_t count = 0;
  for (const UnitCommand& command : kCommands) count += command.exists() ? 1 : 0;
  return count;
}

constexpr auto WithCommands() {
  std::array<ScalarOpInfo, std::size(kRows) + CommandCount()> rows{};
  size_t next = 0;
  for (const ScalarOpInfo& row : kRows) rows[next++] = row;
  for (const UnitCommand& command : kCommands) {
    if (!command.exists()) continue;
    const F form = InfoOf(command.unit).has_several_queues() ? F::kQueueDescriptor : F::kDescriptor;
    rows[next++] = {TpuMatch(command.info.kind), command.info.mnemonic, form, command.info.summary};
  }
  return rows;
}

}  // namespace scalar_table

inline constexpr auto kScalarOps = scalar_table::WithCommands();

// An instruction's code is its row. For `case ScalarCode("addi"):`, where a misspelling does not
// compile.
constexpr uint8_t ScalarCode(std::string_view mnemonic) {
  for (size_t row = 0; row < std::size(kScalarOps); ++row) {
    if (kScalarOps[row].mnemonic == mnemonic) return static_cast<uint8_t>(row);
  }
  throw std::logic_error("no such scalar instruction");
}

// Fields that the form does not have are zero.
struct ScalarInstruction {
  uint8_t code = 0;
  uint8_t rd = 0;
  uint8_t rs1 = 0;
  uint8_t rs2 = 0;
  uint8_t rs3 = 0;
  int32_t immediate = 0;  // Sign-extended, and for lui and auipc already shifted.
};

// Nothing for an illegal instruction. A compressed one, in the low half, gives what it stands for.
std::optional<ScalarInstruction> DecodeScalarInstruction(uint32_t word);

// Bits of the immediate that the form has no room for are dropped.
uint32_t Encode(const ScalarInstruction& instruction);

// The operand bits alone, for a word whose other bits are not from the table.
uint32_t EncodeOperands(ScalarForm form, const ScalarInstruction& operands);

}  // namespace tpuvp
