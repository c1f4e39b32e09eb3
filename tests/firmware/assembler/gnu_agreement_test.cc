// GNU as and ld are the reference: the same source, at the same addresses, gives the same bytes.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <random>

#include "firmware/assembler/assembler.h"
#include "firmware/elf/elf_reader.h"
#include "models/arch/isa/compressed_isa.h"
#include "models/arch/isa/instruction_text.h"
#include "models/arch/isa/scalar_isa.h"
#include "tests/harness/files.h"
#include "tests/harness/process.h"

namespace tpuvp {
namespace {

constexpr std::string_view kLinkerScript = R"(SECTIONS {
  .text 0x1000 : { *(.text) *(.text.*) }
  .data ALIGN(0x1000) : { *(.data) }
})";

ProgramImage BuiltByGnu(const std::string& source) {
  const ScratchFolder folder;
  const std::string elf = folder.path() / "gnu.elf";
  const ToolResult gcc = RunTool(
      {"riscv64-unknown-elf-gcc", "-march=rv64g", "-mabi=lp64", "-mno-relax", "-nostdlib", "-Wl,-n",
       "-T", folder.Write("gnu.ld", kLinkerScript), folder.Write("gnu.s", source), "-o", elf});
  EXPECT_EQ(gcc.status, 0) << gcc.err;
  return ReadElf(ContentsOf(elf), elf);
}

std::string MemoryOf(const ProgramImage& image) {
  std::string memory;
  for (const Segment& segment : image.segments) {
    memory.resize(segment.address);
    memory.append(segment.bytes.begin(), segment.bytes.end());
  }
  memory.resize(memory.find_last_not_of('\0') / 4 * 4 + 4);
  return memory;
}

void ExpectSameBytes(const std::string& our_source, const std::string& gnu_source) {
  const std::string ours = MemoryOf(ReadElf(Assemble(our_source, "ours.s"), "ours.elf"));
  const std::string gnu = MemoryOf(BuiltByGnu(gnu_source));
  for (size_t at = 0; at < std::min(ours.size(), gnu.size()); at += 4) {
    const auto text = [at](const std::string& memory) {
      uint32_t word = 0;
      std::memcpy(&word, &memory[at], sizeof word);
      return fmt::format("{:08x} {}", word, ScalarInstructionText(word, at));
    };
    ASSERT_EQ(text(ours), text(gnu)) << fmt::format("at {:#x}", at);
  }
  EXPECT_EQ(ours.size(), gnu.size());
  EXPECT_GT(ours.size(), 0x1000);
}

void ExpectAgreement(const std::string& source) { ExpectSameBytes(source, source); }

// Random words are printed, and both assemblers must give them back.
TEST(GnuAgreement, EveryStandardInstruction) {
  std::mt19937 random(1);
  std::string source;
  std::string words;
  for (const ScalarOpInfo& op : kScalarOps) {
    if ((op.match & kOpcodeMask) == kTpuOpcode || op.form == ScalarForm::kFence) continue;
    for (int i = 0; i < 20; ++i) {
      const auto byte = [&random] { return static_cast<uint8_t>(random()); };
      ScalarInstruction in{static_cast<uint8_t>(&op - kScalarOps.data()),
                           byte(),
                           byte(),
                           byte(),
                           byte(),
                           static_cast<int32_t>(random())};
      // GNU as takes no rounding mode where nothing can round.
      if (op.form == ScalarForm::kFloatWiden || op.form == ScalarForm::kFloatWidenInteger)
        in.immediate = 0;
      const uint32_t word = Encode(in);
      std::string text = ScalarInstructionText(word, 0);
      const int32_t immediate = DecodeScalarInstruction(word)->immediate;
      if (op.form == ScalarForm::kBranch || op.form == ScalarForm::kJump) {
        text = fmt::format("{} . + {}", text.substr(0, text.rfind(' ')), immediate);
      } else if (op.form == ScalarForm::kCsr || op.form == ScalarForm::kCsrImmediate) {
        text = fmt::format("{}, {}{}", text.substr(0, text.find(',')), immediate,
                           text.substr(text.rfind(',')));
      }
      source += text + "\n";
      words += fmt::format(".word {}\n", word);
    }
  }
  ExpectAgreement(source);
  ExpectSameBytes(source, words);
}

// Of all 16-bit words, the legal ones are printed, and both assemblers must give them back.
TEST(GnuAgreement, EveryCompressedInstruction) {
  // The nop makes their number even, so that GNU as does not pad the section.
  std::string source = ".option rvc\nc.nop\n";
  std::string halves = ".half 1\n";
  for (uint32_t bits = 0; bits <= UINT16_MAX; ++bits) {
    const CompressedOpInfo* op = FindCompressedOp(bits);
    if (op == nullptr) continue;
    const ScalarInstruction in = Expand(*op, bits);
    // GNU as spells these hints c.slli64, c.srli64 and c.srai64.
    if (kScalarOps[in.code].form == ScalarForm::kShift && in.immediate == 0) continue;
    std::string text = ScalarInstructionText(bits, 0);
    if (op->letters.find('t') != std::string_view::npos) {
      text = fmt::format("{} . + {}", text.substr(0, text.rfind(' ')), in.immediate);
    }
    source += text + "\n";
    halves += fmt::format(".half {}\n", bits);
  }
  ExpectAgreement(source);
  ExpectSameBytes(source, halves);
}

TEST(GnuAgreement, FloatPseudoInstructionsAndCompressedLabels) {
  ExpectAgreement(R"(
top: fmv.s fa0, f1; fmv.d fa0, ft11; fneg.s fa0, fs1; fneg.d f31, fa1; fabs.s fa0, fa1; fabs.d fa0, fa1
    fgt.s a0, fa0, fa1; fgt.d a0, fa0, fa1; fge.s a0, fa0, fa1; fge.d a0, fa0, fa1
    fmv.x.s a0, fa0; fmv.s.x fa0, a0; fadd.s fa0, fa1, fa2, dyn
    frcsr a0; fscsr a0; fscsr a0, a1; frrm a0; fsrm a0; fsrm a0, a1; fsrmi 3; fsrmi a0, 3
    frflags a0; fsflags a0; fsflags a0, a1; fsflagsi 3; fsflagsi a0, 3
    flw fa0, word, t0; fsd fa0, word, t1; fld fa0, %lo(word)(a0); amoadd.w a0, a1, 0(a2)
    csrr a0, mstatus; csrw mtvec, a0; csrr a0, mhpmcounter31; csrw mhpmevent3, a0; csrr a0, pmpcfg2
    csrr a0, pmpaddr63; csrr a0, tdata1; csrr a0, hpmcounter4; csrr a0, mconfigptr
    .option rvc
    c.beqz a0, end; c.j top; c.bnez s0, top; c.nop
end: c.jr ra; c.nop
    .data
word: .quad 1
  )");
}

TEST(GnuAgreement, TpuInstructionsAreR4InCustom0) {
  ExpectSameBytes(R"(
    tpu.matmul a0, a1; tpu.vector s2; tpu.dma t6, sp; tpu.wait zero, a0, t6; tpu.signal t0, t1, t2
    tpu.read a0, a1; tpu.try a0, a1, a2; tpu.watch a1, a2
  )",
                  R"(
    .insn r4 CUSTOM_0, 0, 0, x0, a0, a1, x0
    .insn r4 CUSTOM_0, 1, 0, x0, x0, s2, x0
    .insn r4 CUSTOM_0, 2, 0, x0, t6, sp, x0
    .insn r4 CUSTOM_0, 3, 0, x0, x0, a0, t6
    .insn r4 CUSTOM_0, 4, 0, x0, t0, t1, t2
    .insn r4 CUSTOM_0, 5, 3, a0, x0, a1, x0
    .insn r4 CUSTOM_0, 6, 3, a0, x0, a1, a2
    .insn r4 CUSTOM_0, 7, 3, x0, x0, a1, a2
  )");
}

TEST(GnuAgreement, PseudoInstructions) {
  ExpectAgreement(R"(
top: nop; unimp; mv a0, a1; not a0, a1; neg a0, a1; negw a0, fp; sext.w a0, x31
    sext.b a0, a1; sext.h a0, a1; zext.b a0, a1; zext.h a0, a1; zext.w a0, a1
    seqz a0, a1; snez a0, a1; sltz a0, a1; sgtz a0, a1; sgt a0, a1, a2; sgtu a0, a1, a2
    beqz a0, top; bnez a0, end; blez a0, top; bgez a0, top; bltz a0, top; bgtz a0, end
    bgt a0, a1, top; ble a0, a1, top; bgtu a0, a1, top; bleu a0, a1, end
    j end; jal top; jal t0, top; jr a0; jr 8(a0); jr a0, 4; ret
    jalr a0; jalr 4(a0); jalr t0, a0; jalr t0, a0, -4; jalr t0, 12(a0)
    call end; call t0, top; tail top; call top@plt; jump end, t2
    la a0, word; lla a1, end + 4; la a2, 0x40000000; lw a0, word; ld a1, word+8; sw a0, word, t0
    add a0, a1, 5; addw a0, a1, -5; and a0, a1, 7; or a0, a1, 7; xor a0, a1, -1; slt a0, a1, 3
    sltu a0, a1, 3; sll a0, a1, 40; srl a0, a1, 3; sra a0, a1, 3; sllw a0, a1, 3; sraw a0, a1, 3
    fence; fence rw, w; fence.i; rdcycle a0; rdtime a0; rdinstret a0; csrr a0, mhartid
    csrw 0x800, a0; csrw 0x800, 3; csrs 0x800, a0; csrc 0x800, 1; csrwi 0x800, 31
    lui a0, %hi(word + 0x800); addi a0, a0, %lo(word + 0x800); sd a1, %lo(word)(a0); ld a0, (a1)
1:  auipc a0, %pcrel_hi(word); ld a1, %pcrel_lo(1b)(a0); sb a1, %pcrel_lo(1b)(a0)
    .insn r 0x33, 0, 1, a0, a1, a2; .insn i 0x13, 4, a0, a1, -9; .insn i 3, 2, a0, 4(a1)
    .insn s 0x23, 2, a0, 4(a1); .insn u 0x37, a0, 5; .insn j 0x6f, ra, top; .insn 0x13
end: ADDI a0, a0, (1 + 2) * 3
    .data
word: .quad end, top - end + 4
  )");
}

TEST(GnuAgreement, LoadsOfAnyConstant) {
  std::mt19937_64 random(2);
  std::string source;
  for (int bit = 0; bit < 64; ++bit) {
    const uint64_t power = uint64_t{1} << bit;
    for (const uint64_t value : {power, power - 1, power + 1, power - 0x800, power - 0x801,
                                 random() >> bit, random() << bit}) {
      source += fmt::format("li a0, {:#x}\nli a1, {:#x}\n", value, -value);
    }
  }
  ExpectAgreement(source);
}

TEST(GnuAgreement, FarBranchesAndAlignment) {
  ExpectAgreement(R"(
0:  beq a0, a1, 1f      # Out of reach only once the next branch has grown
    bltu a0, a1, 2f
    .fill 1021, 4, 0x13
1:  .fill 2000, 4, 0x13
    .balign 64
2:  bge a0, a1, 0b
    .p2align 4
    bne a0, a1, 2b
    .balign 64, 0x55
    .word 2b - 0b
    .balign 64, 0x55, 8
    .fill 15, 4, 0x13
  )");
}

TEST(GnuAgreement, ExpressionsAndData) {
  ExpectAgreement(R"(
    nop
    .data
    .quad 1 + 2 << 3, 1 | 2 + 4, 6 & 3 * 2, -7 / 2, -7 % 2, -1 >> 1, ~5, !0, !3, 5 ! 3, 2 ^ 7 - 1
    .quad 1 == 1, 1 != 1, 2 <> 1, -1 < 1, 1 <= 0, 3 > 2 + 2, 3 >= 3, 1 && 2, 0 || 0, 1 || 0 && 0
    .quad 010, 0b101, 0XfF, 'a', '\n', '#', ';', 0xffffffffffffffff, later, later * 2
    .set later, 5
    .quad later
    later = later + 1
    .quad later, . - 1f
1:  .byte -128, 255; .half -2; .short 3; .2byte 4; .word -5; .long 6; .4byte 7; .8byte 8; .dword 9
    .ascii "a#b;c/*", "\"\\\t\101\x41\0" /* a comment
       of two lines */
    .asciz "x", "y"
    .string "z"
    .zero 3; .space 2, 7; .skip 1; .fill 2, 2, 0x1234; .fill 1, 8, -1; .balign 8
    .float 1.5, -0.1, 1e-40, 3, inf
    .double 0.1, -2e300
  )");
}

TEST(GnuAgreement, MacrosRepeatsAndConditions) {
  ExpectAgreement(R"(
    .macro sum rd, a, b=7, rest:vararg
      li \rd, \a + \b
      .ifnb \rest
        sum \rd, \rest
      .endif
    .endm
    sum a0, 1
    sum a0, 1, 2, 3, 4
    SUM a1 2 3
    sum b=1, a=2, rd=t0
    sum a0, 1 + 1, "2 * 2"
    .macro loop name:req, n
    \name\()_top\@: addi a0, a0, \n
      .if \n > 1
        .exitm
      .elseif \n == 1
        j \name\()_top\@
      .else
        .if 1
          ebreak
        .endif
      .endif
      ecall
    .endm
    loop x, 0; loop x, 1; loop x, 2
    .purgem loop
    .set i, 0
    .rept 3
      .irp reg, a0, a1
    1:  addi \reg, \reg, i
        bnez \reg, 1b
      .endr
      .set i, i + 1
    .endr
    .irpc n, 123
      mv t\n, a\n
    .endr
    .ifdef i; nop; .endif
    .ifndef j; ret; .endif
    .ifc a, b
      .error "unequal"
    .endif
    .pushsection .data; .word 1; .popsection
    .data; .word 2; .previous
    ret
    .end
    anything at all
  )");
}

TEST(GnuAgreement, WhatGccEmitsRunsAsWhenGccLinksIt) {
  const ScratchFolder folder;
  const std::string source = folder.Write("a.c", R"(
    static const char* const names[] = {"zero", "one", "two"};
    static long table[100];
    int shared = 3;
    __attribute__((noinline)) static long pick(long x) {
      switch (x % 7) {
        case 0: return x * 0x123456789; case 1: return names[x % 3][1]; case 2: return x / shared;
        case 3: return table[x / 2]; case 4: return (short)x; case 5: return -x; default: return 9;
      }
    }
    void _start(void) {
      unsigned long sum = 0;
      for (long i = 0; i < 100; ++i) sum = sum * 31 + (table[i] = pick(i));
      register long a0 asm("a0") = 2 + sum % 251, a7 asm("a7") = 93;
      asm volatile("ecall" : : "r"(a0), "r"(a7));
    })");
  for (const char* option : {"-O0", "-O2", "-mcmodel=medany"}) {
    const auto gcc = [&](const char* stage, const std::string& output) {
      return RunTool({"riscv64-unknown-elf-gcc", "-march=rv64im", "-mabi=lp64", "-mno-relax", "-g",
                      "-O1", option, stage, source, "-o", output});
    };
    const std::string elf = folder.path() / "a.elf";
    ASSERT_EQ(gcc("-nostdlib", elf).status, 0);
    const int expected = RunTool({"qemu-riscv64", elf}).status;
    ASSERT_GT(expected, 1);
    const std::string ours = Assemble(gcc("-S", "-").out, "a.s");
    folder.Write("a.elf", ours);
    EXPECT_EQ(RunTool({"qemu-riscv64", elf}).status, expected) << option;
    const ProgramImage image = ReadElf(ours, elf);
    EXPECT_EQ(image.SourceOf(image.entry).rfind(source + ":1", 0), 0);
  }
}

}  // namespace
}  // namespace tpuvp
