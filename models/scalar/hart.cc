#include "models/scalar/hart.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <type_traits>

namespace tpuvp {
namespace {

__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;

// Sign-extends the low 32 bits.
constexpr uint64_t Word(uint64_t value) { return static_cast<int32_t>(value); }
constexpr int64_t Signed(uint64_t value) { return static_cast<int64_t>(value); }

template <typename T>
constexpr bool Overflows(T a, T b) {
  return std::is_signed_v<T> && a == std::numeric_limits<T>::min() && b == static_cast<T>(-1);
}

// RISC-V division never traps.
template <typename T>
uint64_t Divide(uint64_t dividend, uint64_t divisor) {
  const auto a = static_cast<T>(dividend);
  const auto b = static_cast<T>(divisor);
  if (b == 0) return ~uint64_t{0};
  return static_cast<std::make_signed_t<T>>(Overflows(a, b) ? a : a / b);
}

template <typename T>
uint64_t Remainder(uint64_t dividend, uint64_t divisor) {
  const auto a = static_cast<T>(dividend);
  const auto b = static_cast<T>(divisor);
  if (Overflows(a, b)) return 0;
  return static_cast<std::make_signed_t<T>>(b == 0 ? a : a % b);
}

// Loads and stores of the interpreter. They return false if the core has to see the access.
template <bool kAnyAddress>
struct DataPort {
  template <typename T>
  bool Load(uint64_t address, uint64_t& result) const {
    T value;
    if (kAnyAddress) {
      memory.Read(address, &value, sizeof value);
    } else {
      const uint8_t* bytes = memory.Shortcut(address, sizeof value, false);
      if (bytes == nullptr) return false;
      std::memcpy(&value, bytes, sizeof value);
    }
    result = value;
    return true;
  }

  template <typename T>
  bool Store(uint64_t address, uint64_t source) const {
    const auto value = static_cast<T>(source);
    if (kAnyAddress) {
      memory.Write(address, &value, sizeof value);
      return true;
    }
    uint8_t* bytes = memory.Shortcut(address, sizeof value, true);
    if (bytes != nullptr) std::memcpy(bytes, &value, sizeof value);
    return bytes != nullptr;
  }

  // Whether the interpreter may fetch from here by itself.
  bool CanFetch(uint64_t pc) const {
    return pc % kInstructionBytes == 0 && memory.Shortcut(pc, kInstructionBytes, false) != nullptr;
  }

  ScalarMemory& memory;
};

}  // namespace

// One function, so that the whole state of the loop stays in host registers.
template <bool kOneStep>
void Hart::Interpret(Cycle horizon) {
  const DataPort<kOneStep> data{memory};
  if (!kOneStep && !data.CanFetch(registers.pc)) return;
  uint64_t* const x = registers.x.data();
  const Cycle load_extra = config_.load_cycles - 1;
  const Cycle multiply_extra = config_.multiply_cycles - 1;
  const Cycle divide_extra = config_.divide_cycles - 1;

  // Straight-line code is counted when it ends, by how far `op` has come from `counted`.
  Cycle time = cycle;
  uint64_t executed = instructions;
  uint64_t page_address = registers.pc & ~(kPageBytes - 1);
  Op* page = memory.OpsOf(page_address >> kPageBits);
  Op* op = page + registers.pc % kPageBytes / kInstructionBytes;
  const Op* counted = op;
  const auto pc = [&] { return page_address + (op - page) * kInstructionBytes; };
  const auto count = [&](const Op* end) {
    time += end - counted;
    executed += end - counted;
  };
  uint64_t target = 0;

  for (;;) {
    const auto a = [&] { return x[op->rs1]; };
    const auto b = [&] { return x[op->rs2]; };
    const auto immediate = [&] { return static_cast<uint64_t>(int64_t{op->immediate}); };
    const auto d = [&]() -> uint64_t& { return x[op->rd]; };
    // clang-format off
    switch (op->code) {
      case ScalarCode("lui"): d() = immediate(); break;
      case ScalarCode("auipc"): d() = pc() + immediate(); break;
      case ScalarCode("jal"): d() = pc() + kInstructionBytes; goto branch;
      case ScalarCode("jalr"):
        target = indirect_target = (a() + immediate()) & ~uint64_t{1};
        indirect_jump_pc = pc();
        d() = pc() + kInstructionBytes;
        goto jump;
      case ScalarCode("beq"): if (a() == b()) goto branch; break;
      case ScalarCode("bne"): if (a() != b()) goto branch; break;
      case ScalarCode("blt"): if (Signed(a()) < Signed(b())) goto branch; break;
      case ScalarCode("bge"): if (Signed(a()) >= Signed(b())) goto branch; break;
      case ScalarCode("bltu"): if (a() < b()) goto branch; break;
      case ScalarCode("bgeu"): if (a() >= b()) goto branch; break;

      case ScalarCode("lb"): if (!data.template Load<int8_t>(a() + immediate(), d())) goto stop; time += load_extra; break;
      case ScalarCode("lh"): if (!data.template Load<int16_t>(a() + immediate(), d())) goto stop; time += load_extra; break;
      case ScalarCode("lw"): if (!data.template Load<int32_t>(a() + immediate(), d())) goto stop; time += load_extra; break;
      case ScalarCode("ld"): if (!data.template Load<int64_t>(a() + immediate(), d())) goto stop; time += load_extra; break;
      case ScalarCode("lbu"): if (!data.template Load<uint8_t>(a() + immediate(), d())) goto stop; time += load_extra; break;
      case ScalarCode("lhu"): if (!data.template Load<uint16_t>(a() + immediate(), d())) goto stop; time += load_extra; break;
      case ScalarCode("lwu"): if (!data.template Load<uint32_t>(a() + immediate(), d())) goto stop; time += load_extra; break;
      case ScalarCode("sb"): if (!data.template Store<uint8_t>(a() + immediate(), b())) goto stop; break;
      case ScalarCode("sh"): if (!data.template Store<uint16_t>(a() + immediate(), b())) goto stop; break;
      case ScalarCode("sw"): if (!data.template Store<uint32_t>(a() + immediate(), b())) goto stop; break;
      case ScalarCode("sd"): if (!data.template Store<uint64_t>(a() + immediate(), b())) goto stop; break;

      case ScalarCode("addi"): d() = a() + immediate(); break;
      case ScalarCode("slti"): d() = Signed(a()) < Signed(immediate()); break;
      case ScalarCode("sltiu"): d() = a() < immediate(); break;
      case ScalarCode("xori"): d() = a() ^ immediate(); break;
      case ScalarCode("ori"): d() = a() | immediate(); break;
      case ScalarCode("andi"): d() = a() & immediate(); break;
      case ScalarCode("slli"): d() = a() << immediate(); break;
      case ScalarCode("srli"): d() = a() >> immediate(); break;
      case ScalarCode("srai"): d() = Signed(a()) >> immediate(); break;
      case ScalarCode("addiw"): d() = Word(a() + immediate()); break;
      case ScalarCode("slliw"): d() = Word(a() << immediate()); break;
      case ScalarCode("srliw"): d() = Word(static_cast<uint32_t>(a()) >> immediate()); break;
      case ScalarCode("sraiw"): d() = Signed(Word(a())) >> immediate(); break;

      case ScalarCode("add"): d() = a() + b(); break;
      case ScalarCode("sub"): d() = a() - b(); break;
      case ScalarCode("sll"): d() = a() << (b() % 64); break;
      case ScalarCode("slt"): d() = Signed(a()) < Signed(b()); break;
      case ScalarCode("sltu"): d() = a() < b(); break;
      case ScalarCode("xor"): d() = a() ^ b(); break;
      case ScalarCode("srl"): d() = a() >> (b() % 64); break;
      case ScalarCode("sra"): d() = Signed(a()) >> (b() % 64); break;
      case ScalarCode("or"): d() = a() | b(); break;
      case ScalarCode("and"): d() = a() & b(); break;
      case ScalarCode("addw"): d() = Word(a() + b()); break;
      case ScalarCode("subw"): d() = Word(a() - b()); break;
      case ScalarCode("sllw"): d() = Word(a() << (b() % 32)); break;
      case ScalarCode("srlw"): d() = Word(static_cast<uint32_t>(a()) >> (b() % 32)); break;
      case ScalarCode("sraw"): d() = Signed(Word(a())) >> (b() % 32); break;

      case ScalarCode("mul"): d() = a() * b(); time += multiply_extra; break;
      case ScalarCode("mulh"): d() = Int128{Signed(a())} * Signed(b()) >> 64; time += multiply_extra; break;
      case ScalarCode("mulhsu"): d() = Int128{Signed(a())} * b() >> 64; time += multiply_extra; break;
      case ScalarCode("mulhu"): d() = Uint128{a()} * b() >> 64; time += multiply_extra; break;
      case ScalarCode("mulw"): d() = Word(a() * b()); time += multiply_extra; break;
      case ScalarCode("div"): d() = Divide<int64_t>(a(), b()); time += divide_extra; break;
      case ScalarCode("divu"): d() = Divide<uint64_t>(a(), b()); time += divide_extra; break;
      case ScalarCode("divw"): d() = Divide<int32_t>(a(), b()); time += divide_extra; break;
      case ScalarCode("divuw"): d() = Divide<uint32_t>(a(), b()); time += divide_extra; break;
      case ScalarCode("rem"): d() = Remainder<int64_t>(a(), b()); time += divide_extra; break;
      case ScalarCode("remu"): d() = Remainder<uint64_t>(a(), b()); time += divide_extra; break;
      case ScalarCode("remw"): d() = Remainder<int32_t>(a(), b()); time += divide_extra; break;
      case ScalarCode("remuw"): d() = Remainder<uint32_t>(a(), b()); time += divide_extra; break;

      // A store drops the decoded form of what it overwrites, so fence.i has nothing to do.
      case ScalarCode("fence"): case ScalarCode("fence.i"): break;
      case kUndecodedCode: *op = DecodeOp(memory.WordAt(pc())); continue;
      case kPageEndCode: count(op); target = pc(); goto go_to_target;
      default: goto stop;
    }
    // clang-format on
    ++op;
    if (kOneStep) goto stop;
    continue;

  branch:
    target = pc() + immediate();
  jump:
    count(op + 1);
    time += config_.taken_branch_cycles - 1;
    trail.NoteJump(time, executed);
  go_to_target:
    if (kOneStep || time >= horizon) break;
    if ((target & ~(kPageBytes - kInstructionBytes)) != page_address) {
      if (!data.CanFetch(target)) break;
      page_address = target & ~(kPageBytes - 1);
      page = memory.OpsOf(target >> kPageBits);
    }
    counted = op = page + target % kPageBytes / kInstructionBytes;
    continue;

  stop:
    count(op);
    target = pc();
    break;
  }
  if (target != pc()) jump_pc = pc();
  registers.pc = target;
  cycle = time;
  instructions = executed;
}

void Hart::Run(Cycle horizon) { Interpret<false>(horizon); }

void Hart::Step() { Interpret<true>(0); }

Cycle Hart::OvershootCycles() const {
  return (kPageInstructions + 1) * std::max({config_.load_cycles, config_.multiply_cycles,
                                             config_.divide_cycles, config_.taken_branch_cycles});
}

Op Hart::Fetch() {
  Op& op = memory.OpsOf(registers.pc >> kPageBits)[registers.pc % kPageBytes / kInstructionBytes];
  if (op.code == kUndecodedCode) op = DecodeOp(memory.WordAt(registers.pc));
  return op;
}

DataAccess Hart::AccessOf(const Op& op) const {
  constexpr uint32_t kLoadOpcode = kScalarOps[ScalarCode("lb")].match & kOpcodeMask;
  constexpr uint32_t kStoreOpcode = kScalarOps[ScalarCode("sb")].match & kOpcodeMask;
  const uint32_t match = kScalarOps[op.code].match;
  const uint32_t opcode = match & kOpcodeMask;
  if (opcode != kLoadOpcode && opcode != kStoreOpcode) return {};
  // The low bits of funct3 are the logarithm of the width.
  return {registers.x[op.rs1] + op.immediate, uint64_t{1} << (match >> 12 & 3),
          opcode == kStoreOpcode};
}

}  // namespace tpuvp
