#include <gmock/gmock.h>

#include <random>

#include "firmware/assembler/assembler.h"
#include "firmware/elf/disassembler.h"
#include "firmware/elf/elf_reader.h"
#include "firmware/elf/manifest_text.h"
#include "models/arch/isa/memory_map.h"
#include "support/input_error.h"
#include "tests/harness/files.h"
#include "tests/harness/process.h"

namespace tpuvp {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr char kManifest[] = R"(.tpu.torus shape=[2, 2], mesh=[4], placement=[0, 1, 3, 2]
.tpu.require key="mxu.rows", value="128"
.tpu.argument name="x", address=HBM_BASE, type=bf16, shape=[128, 256], strides=[512, 2], sharding=[[0], []]
.tpu.result name="a \"b\"\012", address=HBM_BASE+0x100, type=i32, shape=[]
.tpu.region id=1, name="mlp/dot", kind="dot_general", source="model.py:12", detail="2x2"
.tpu.region id=2, name="%3", shapes="f32[8] -> f32[]", needed_bytes=36, spilled_bytes=4
.tpu.holds memory=VMEM_BASE, bytes=4096, kind="tiles", name="%3"
.tpu.notice text="rounded"
.tpu.needs_values reason="branches"
)";

constexpr char kProgram[] = R"(
_start:
  li a0, 3
loop:
  bnez a0, loop
  .data
copy: .tpu.dma source=x, row_bytes=16
halve: v.fmul v1, v1, 0.5
  v.halt
  .byte 1, 2
  .hbm.bss
x: .zero 30 << 30
)";

std::string RefusalOf(const std::string& bytes) {
  try {
    Disassemble(bytes, "a.elf");
  } catch (const InputError& error) {
    return error.what();
  }
  return "none";
}

std::string BuiltByGcc(std::vector<std::string> flags) {
  const ScratchFolder folder;
  const std::string elf = folder.path() / "a.elf";
  const std::string source = folder.Write("a.c", R"(
    static inline __attribute__((always_inline, artificial)) void hidden(void) { asm("ebreak"); }
    static inline __attribute__((always_inline)) void shown(void) { asm("ecall"); }
    void _start(void) {
      hidden();
      shown();
    })");
  flags.insert(flags.begin(), {"riscv64-unknown-elf-gcc", "-march=rv64im", "-mabi=lp64", "-O2",
                               "-nostdlib", source, "-o", elf});
  const ToolResult gcc = RunTool(flags);
  EXPECT_EQ(gcc.status, 0) << gcc.err;
  return ContentsOf(elf);
}

TEST(Elf, CarriesTheManifest) {
  const Manifest manifest = ReadElf(Assemble(std::string(kManifest) + "nop", "a.s"), "a").manifest;
  ASSERT_EQ(manifest.tensors.size(), 2);
  EXPECT_EQ(manifest.tensors[0].address, kHbmBase);
  EXPECT_THAT(manifest.tensors[0].sharding, ElementsAre(ElementsAre(0), ElementsAre()));
  EXPECT_EQ(manifest.tensors[1].name, "a \"b\"\n");
  EXPECT_EQ(ManifestText(manifest), kManifest);
}

TEST(Elf, ReservesHbmWithoutStoringIt) {
  const std::string elf = Assemble(kProgram, "a.s");
  EXPECT_LT(elf.size(), 20000);
  const Segment hbm = ReadElf(elf, "a.elf").segments.back();
  EXPECT_EQ(hbm.address, kHbmBase);
  EXPECT_EQ(hbm.size_bytes, uint64_t{30} << 30);
}

TEST(Elf, IsReadByStockTools) {
  const ScratchFolder folder;
  const std::string elf = folder.Write("a.elf", Assemble(std::string(kProgram) + kManifest, "a.s"));
  const ToolResult readelf = RunTool({"riscv64-unknown-elf-readelf", "-a", "-w", elf});
  EXPECT_EQ(readelf.err, "");
  EXPECT_THAT(RunTool({"riscv64-unknown-elf-objdump", "-dl", elf}).out,
              AllOf(HasSubstr("<_start>:"), HasSubstr("a.s:5\n"), HasSubstr("bnez")));
  EXPECT_THAT(RunTool({"gdb-multiarch", "-batch", "-nx", "-ex", "info line a.s:5", elf}).out,
              HasSubstr("starts at address 0x1004 <loop>"));
}

TEST(Elf, Disassembles) {
  EXPECT_EQ(Disassemble(Assemble(kProgram, "a.s"), "a.elf"), R"(.section .text
_start:
    1000:  00300513  addi a0, zero, 3                        # a.s:3
loop:
    1004:  00051063  bne a0, zero, 0x1004 <loop>             # a.s:5

.section .data
copy:
    2000:  .tpu.dma source=HBM_BASE, row_bytes=16
halve:
    2098:  v.fmul v1, v1, 0.5
    20a0:  v.halt
    20a8:  .byte 0x01,0x02

.section .hbm.bss
x:
10000000000:  .zero 32212254720
)");
}

TEST(Elf, GivesArtificialCodeItsCallersLine) {
  for (const char* version : {"-gdwarf-4", "-gdwarf-5"}) {
    const ProgramImage image = ReadElf(BuiltByGcc({version}), "a.elf");
    EXPECT_THAT(image.SourceOf(image.entry), testing::EndsWith("/a.c:5"));
    EXPECT_THAT(image.SourceOf(image.entry + 4), testing::EndsWith("/a.c:3"));
  }
}

TEST(Elf, LoadsAtThePhysicalAddress) {
  const ScratchFolder folder;
  const std::string script = folder.Write(
      "a.ld", "SECTIONS { .text 0x1000 : { *(.text) } .data 0x40000 : AT(0x8000) { LONG(42) } }");
  const std::vector<Segment> segments = ReadElf(BuiltByGcc({"-T", script}), "a.elf").segments;
  ASSERT_EQ(segments.size(), 3);
  EXPECT_EQ(segments[1].address, 0x40000);
  EXPECT_THAT(segments[1].bytes, ElementsAre());
  EXPECT_EQ(segments[2].address, 0x8000);
  EXPECT_THAT(segments[2].bytes, ElementsAre(42, 0, 0, 0));
}

TEST(Elf, RefusesOtherMachinesWithTheFlagsToUse) {
  const std::pair<std::string, std::string> cases[] = {
      {BuiltByGcc({"-march=rv64gc_zba"}), "'zba' extension"},
      {BuiltByGcc({"-march=rv32im", "-mabi=ilp32"}), "32-bit"},
      {BuiltByGcc({"-c"}), "not a linked"},
      {BuiltByGcc({"-Wl,-Ttext=0x40000000"}), "outside scalar memory"},
      {ContentsOf("/bin/true"), "not a RISC-V"},
  };
  for (const auto& [bytes, cause] : cases) {
    EXPECT_THAT(RefusalOf(bytes), AllOf(HasSubstr(cause), HasSubstr("@sdk/gcc.flags")));
  }
  EXPECT_EQ(RefusalOf("li a0, 1"), "a.elf: is not an ELF file");
}

TEST(Elf, RefusesAnotherVersionOfTheIsa) {
  std::string elf = Assemble("nop", "a.s");
  elf[elf.find("TPU") + 4] = 9;
  EXPECT_THAT(RefusalOf(elf), testing::ContainsRegex("version 9 of the ISA.*needs a later tpuvp"));
}

TEST(Elf, RefusesEveryTruncation) {
  const std::string elf = Assemble(kProgram, "a.s");
  for (size_t size = 4; size < elf.size(); size += 7) {
    EXPECT_EQ(RefusalOf(elf.substr(0, size)), "a.elf: the ELF is truncated or damaged") << size;
  }
}

TEST(Elf, ReadsOrRefusesDamagedBytes) {
  std::mt19937 random(1);
  for (const std::string& intact :
       {Assemble(std::string(kProgram) + kManifest, "a.s"), BuiltByGcc({"-g"})}) {
    int refused = 0;
    for (int round = 0; round < 3000; ++round) {
      std::string elf = intact;
      size_t at = 0;
      do {
        at = random() % (elf.size() - 8);
      } while (elf[at] == 0);  // Most of the file is padding.
      elf[at + random() % 8] = static_cast<char>(random());
      refused += RefusalOf(elf) != "none";
    }
    EXPECT_GT(refused, 100);
  }
}

}  // namespace
}  // namespace tpuvp
