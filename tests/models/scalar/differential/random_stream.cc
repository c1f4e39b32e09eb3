#include "tests/models/scalar/differential/random_stream.h"

#include <fmt/core.h>

#include <random>

#include "models/arch/isa/compressed_isa.h"
#include "models/arch/isa/csrs.h"
#include "models/arch/isa/operand_syntax.h"

namespace tpuvp {
namespace {

// x31 points at the record, and x30 is the handler's and the bookkeeping's.
constexpr int kFirstReservedRegister = 30;

constexpr std::string_view kStart = R"(
  .option norelax
  .option norvc
  .globl _start
_start:
  la x30, handler; csrw mtvec, x30
  li x30, 1 << 13; csrs mstatus, x30
  .irp n, 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29
  li x\n, \n
  .endr
  la x31, records
  j 1f
handler:
  csrr x30, mcause; sd x30, 48(x31)
  csrr x30, mtval; sd x30, 56(x31)
  csrr x30, mscratch; csrw mepc, x30
  mret
1:
)";

constexpr std::string_view kEnd = R"(
  .macro host operation, block
  li a0, \operation; la a1, \block
  .balign 16
  slli x0, x0, 0x1f; ebreak; srai x0, x0, 7
  .endm
  .option rvc
  .balign 4
  .option norvc
  host 0x01, open_block
  sd a0, write_block, t0
  host 0x05, write_block
  host 0x18, exit_block
  .data
  .balign 8
open_block: .quad terminal, 4, 3
write_block: .quad 0, records, printed_end - records
exit_block: .quad 0x20026, 0
terminal: .asciz ":tt"
  .balign 4096
records:
)";

class StreamWriter {
 public:
  explicit StreamWriter(uint32_t seed) : random_(seed) {}

  uint32_t AddCase() {
    uint32_t word = 0;
    do word = Tamed(AnyWord());
    while (word == kUnsuitable);
    const ScalarInstruction in = DecodeScalarInstruction(word).value_or(ScalarInstruction{});
    const int rd = in.rd;
    AddSources(in);
    code_ += "  la x30, 2f; csrw mscratch, x30\n";
    AddAddress(in);
    code_ += InstructionBytes(word) == kCompressedBytes ? fmt::format("  .half {:#x}\n", word)
                                                        : fmt::format("  .word {:#x}\n", word);
    // A jump or a taken branch skips the addi.
    code_ += fmt::format(
        "  addi x29, x29, 1\n2: xor x30, x{0}, x29; sd x30, 24(x31); fsd f{0}, 32(x31)\n"
        "  csrr x30, fcsr; sd x30, 40(x31); addi x31, x31, 64\n",
        rd);
    return word;
  }

  std::string Finish() {
    data_ += "memory:\n";
    for (int i = 0; i < RandomStream::kMemoryBytes / 8; ++i)
      data_ += fmt::format("  .quad {}\n", Integer());
    return std::string(kStart) + code_ + std::string(kEnd) + data_ + "printed_end:\n";
  }

 private:
  static constexpr uint32_t kUnsuitable = 0xffffffff;

  uint64_t Below(uint64_t limit) { return random_() % limit; }

  // Most come from the table. The others check that nothing is missing from it, or wrong in it.
  uint32_t AnyWord() {
    constexpr uint32_t kOpcodes[] = {0x03, 0x07, 0x13, 0x1b, 0x23, 0x27, 0x2f,
                                     0x33, 0x3b, 0x43, 0x4f, 0x53, 0x63, 0x67};
    const auto bits = static_cast<uint32_t>(random_());
    const uint64_t kind = Below(10);
    if (kind < 2) return (bits & 0xfffc) | Below(3);
    if (kind < 3) return (bits & ~kOpcodeMask) | kOpcodes[Below(std::size(kOpcodes))];
    const auto code = static_cast<uint8_t>(Below(kScalarOps.size()));
    const auto any = [this] { return static_cast<uint8_t>(Below(kScalarRegisters)); };
    ScalarInstruction in{code, any(), any(), any(), any(), static_cast<int32_t>(bits)};
    const ScalarForm form = kScalarOps[code].form;
    if (form == ScalarForm::kCsr || form == ScalarForm::kCsrImmediate) {
      in.immediate = static_cast<int32_t>(CsrNumber("fflags") + Below(3));
    }
    const uint32_t word = Encode(in);
    // One flipped bit finds the neighbours of an instruction.
    const bool flips = kind == 3 && form != ScalarForm::kCsr && form != ScalarForm::kCsrImmediate;
    return flips ? word ^ 1U << (12 + Below(20)) : word;
  }

  // Makes a jump skip one instruction, and leaves out what is not alike on both machines.
  static uint32_t Tamed(uint32_t word) {
    constexpr uint32_t kFenceOpcode = 0x0f;
    constexpr uint32_t kSystemOpcode = 0x73;
    std::optional<ScalarInstruction> in = DecodeScalarInstruction(word);
    const uint32_t opcode = word & kOpcodeMask;
    if (opcode == kTpuOpcode) return kUnsuitable;
    if (!in) return opcode == kSystemOpcode || opcode == kFenceOpcode ? kUnsuitable : word;
    const ScalarOpInfo& op = kScalarOps[in->code];
    // QEMU gives mtval for an ebreak as 0, and we as its address. RISC-V allows both.
    if (op.mnemonic == "wfi" || op.mnemonic == "mret" || op.mnemonic == "ebreak")
      return kUnsuitable;
    // A flipped bit can make an access to any CSR, and QEMU also has supervisor mode's.
    const bool is_csr = op.form == ScalarForm::kCsr || op.form == ScalarForm::kCsrImmediate;
    if (is_csr && (word >> 20) - CsrNumber("fflags") >= 3) return kUnsuitable;
    if (in->rd >= kFirstReservedRegister || in->rs1 >= kFirstReservedRegister ||
        in->rs2 >= kFirstReservedRegister) {
      return kUnsuitable;
    }
    const bool needs_base = op.mnemonic == "jalr" || IsAtomic(op.form);
    if (needs_base && in->rs1 == 0) return kUnsuitable;
    // QEMU's board has devices at the lowest addresses.
    if (SyntaxOf(op.form).letters.find('m') != std::string_view::npos && in->rs1 == 0)
      return kUnsuitable;
    if (op.form != ScalarForm::kBranch && op.form != ScalarForm::kJump) return word;
    in->immediate = InstructionBytes(word) + kInstructionBytes;
    return InstructionBytes(word) == kInstructionBytes ? Encode(*in)
                                                       : *Compress(*FindCompressedOp(word), *in);
  }

  // Random bits, or runs of ones, which make ties and long carries.
  uint64_t Pattern() {
    if (Below(2) == 0) return random_();
    const uint64_t first = UINT64_MAX << Below(64);
    const uint64_t second = Below(2) == 0 ? UINT64_MAX << Below(64) : 0;
    return (first ^ second) + Below(3) - 1;
  }

  uint64_t Integer() {
    const uint64_t magnitude = Below(4) == 0 ? Below(3) : Pattern();
    const uint64_t value = magnitude >> (Below(2) == 0 ? Below(64) : 0);
    return Below(3) == 0 ? -value : value;
  }

  uint64_t Float(int exponent_bits, int fraction_bits) {
    const uint64_t top = (uint64_t{1} << exponent_bits) - 1;
    const uint64_t bias = top / 2;
    // The edges of the format, of the integers and of single precision, and products that reach
    // them.
    const uint64_t exponents[] = {0,
                                  Below(3),
                                  top,
                                  top - Below(3),
                                  bias - 2 + Below(4),
                                  bias + Below(8),
                                  bias + 30 + Below(3),
                                  bias + 62 + Below(3),
                                  bias - 127 + Below(3),
                                  bias + 126 + Below(2),
                                  bias / 2 + Below(3),
                                  bias + bias / 2 + Below(3),
                                  bias - Below(60),
                                  Below(top)};
    const uint64_t exponent = exponents[Below(std::size(exponents))];
    const uint64_t fraction = Below(4) == 0 ? 0 : Pattern() >> (64 - fraction_bits);
    return (Below(2) << exponent_bits | exponent) << fraction_bits | fraction;
  }

  std::array<uint64_t, 3> Floats(bool are_single) {
    constexpr uint64_t kBox = 0xffff'ffff'0000'0000;
    const uint64_t sign = uint64_t{1} << (are_single ? 31 : 63);
    std::array<uint64_t, 3> values{};
    for (uint64_t& value : values) {
      value = are_single ? Float(8, 23) | (Below(30) == 0 ? 0 : kBox) : Float(11, 52);
    }
    // Nearly equal ones cancel.
    for (const int index : {1, 2}) {
      if (Below(5) != 0) continue;
      values[index] = values[0] ^ Below(3);
      values[index] ^= Below(2) * sign;
    }
    return values;
  }

  void AddSources(const ScalarInstruction& in) {
    const ScalarOpInfo& op = kScalarOps[in.code];
    const std::string_view letters = SyntaxOf(op.form).letters;
    const auto has = [letters](char letter) {
      return letters.find(letter) != std::string_view::npos;
    };
    std::array<uint64_t, 3> values = Floats(op.mnemonic.back() != 'd');
    const std::array<int, 3> registers = {in.rs1, in.rs2, in.rs3};
    for (int i = 0; i < 3; ++i) {
      if (has("123"[i])) values[i] = Integer();
      // The rest of the time, it has what earlier instructions left.
      if (Below(8) == 0) continue;
      if (has("123"[i])) code_ += fmt::format("  ld x{}, {}(x31)\n", registers[i], 8 * i);
      if (has("ABC"[i])) code_ += fmt::format("  fld f{}, {}(x31)\n", registers[i], 8 * i);
    }
    if (HasRoundingMode(op.form))
      code_ += fmt::format("  csrwi fflags, 0; csrwi frm, {}\n", Below(6));
    data_ += fmt::format("  .quad {}, {}, {}, 0, 0, 0, 0, 0\n", values[0], values[1], values[2]);
  }

  void AddAddress(const ScalarInstruction& in) {
    const ScalarOpInfo& op = kScalarOps[in.code];
    const uint64_t offset = Below(RandomStream::kMemoryBytes - 8);
    if (op.mnemonic == "jalr") {
      code_ += fmt::format("  la x{}, 2f - ({}) + {}\n", in.rs1, in.immediate, Below(2));
    } else if (IsAtomic(op.form)) {
      code_ += fmt::format("  la x{}, memory + {}\n", in.rs1, offset / 8 * 8);
      if (op.mnemonic.substr(0, 2) != "sc") return;
      // The second of these leaves no reservation.
      code_ += fmt::format("  lr.{} x30, (x{})\n", op.mnemonic.back(), in.rs1);
      if (Below(3) == 0)
        code_ += fmt::format("  sc.{} x30, x30, (x{})\n", op.mnemonic.back(), in.rs1);
    } else if (SyntaxOf(op.form).letters.find('m') != std::string_view::npos) {
      code_ += Below(20) == 0
                   ? fmt::format("  li x{}, (1 << 50) - ({})\n", in.rs1, in.immediate)
                   : fmt::format("  la x{}, memory + {} - ({})\n", in.rs1, offset, in.immediate);
    }
  }

  std::mt19937_64 random_;
  std::string code_;
  std::string data_;
};

}  // namespace

RandomStream::RandomStream(uint32_t seed, int instructions) {
  StreamWriter writer(seed);
  while (static_cast<int>(words.size()) < instructions) words.push_back(writer.AddCase());
  source = writer.Finish();
}

}  // namespace tpuvp
