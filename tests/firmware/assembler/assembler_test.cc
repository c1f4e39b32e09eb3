#include "firmware/assembler/assembler.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "firmware/elf/elf_reader.h"
#include "models/arch/isa/descriptor_text.h"
#include "models/arch/isa/instruction_text.h"
#include "models/arch/isa/memory_map.h"
#include "models/arch/isa/operand_syntax.h"
#include "models/arch/isa/units.h"
#include "models/arch/program/semaphore_names.h"
#include "support/input_error.h"
#include "tests/harness/files.h"

namespace tpuvp {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

ProgramImage Build(const std::string& source, const Defines& defines = {}) {
  return ReadElf(Assemble(source, "a.s", defines), "a.elf");
}

template <typename T>
T DataOf(const std::string& directives) {
  const std::vector<uint8_t> bytes = Build("nop\n.data\n" + directives).segments.at(1).bytes;
  EXPECT_EQ(bytes.size(), sizeof(T));
  T value{};
  std::memcpy(&value, bytes.data(), std::min(bytes.size(), sizeof value));
  return value;
}

std::string ErrorOf(const std::string& source, const std::string& name = "a.s") {
  try {
    Assemble(source, name);
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

TEST(Assembler, FillsDescriptorsByName) {
  const auto dma = DataOf<DmaDescriptor>(R"(
    .tpu.dma count=[4, 5], source=x + 2, DESTINATION=VMEM_BASE, source_stride=[-8], done_semaphore=7
    .hbm.bss
    x: .zero 40 << 30)");
  EXPECT_EQ(dma.source, kHbmBase + 2);
  EXPECT_EQ(dma.destination, kVmemBase);
  EXPECT_EQ(dma.done_semaphore, 7);
  EXPECT_THAT(dma.count, ElementsAre(4, 5, 0, 0));
  EXPECT_THAT(dma.source_stride, ElementsAre(-8, 0, 0, 0));
  EXPECT_EQ(DescriptorText(kDmaCommand.layout, &dma),
            "source=HBM_BASE+0x2, destination=VMEM_BASE, done_semaphore=7, count=[4, 5], "
            "source_stride=[-8]");
  EXPECT_EQ(DataOf<MatmulDescriptor>(".tpu.matmul rhs_type=u8").rhs_type, ElementType::kU8);
  EXPECT_EQ(DataOf<uint64_t>(".quad DMA_COUNT << 16 | OPERAND_SIZE"), 40 << 16 | 40);
}

TEST(Assembler, TakesBackWhatADescriptorPrints) {
  std::mt19937 random(1);
  for (const DescriptorLayout& layout : DescriptorLayouts()) {
    std::vector<uint8_t> bytes(layout.bytes);
    for (const DescriptorField& field : layout) {
      for (int i = 0; i < field.count * field.element_bytes; ++i) {
        bytes[field.offset + i] = random() % (field.kind == FieldKind::kType ? 12 : 128);
      }
    }
    const std::string text = DescriptorText(layout, bytes.data());
    EXPECT_EQ(Build(fmt::format("nop; .data; .tpu.{} {}", layout.name, text)).segments[1].bytes,
              bytes);
  }
}

TEST(Assembler, EncodesVectorInstructions) {
  EXPECT_EQ(DataOf<uint64_t>("v.fmul v2, v1, 0.5"), 0x3f000000'20002242);
  EXPECT_EQ(DataOf<uint64_t>("v.fsub v0, -inf, v1") >> 32, 0xff800000);
  EXPECT_EQ(DataOf<uint64_t>("v.move v0, 1e3") >> 32, 0x447a0000);
  EXPECT_EQ(DataOf<uint64_t>("v.move v0, 0x1e3") >> 32, 0x1e3);
  EXPECT_EQ(DataOf<uint64_t>("v.add v0, v0, n\nn = -2") >> 32, 0xfffffffe);
  EXPECT_EQ(DataOf<uint64_t>("V.SWEEP 0, 2"), 0x5'00000002);
}

TEST(Assembler, AnIntegerInAFloatInstructionMeansThatNumber) {
  EXPECT_EQ(DataOf<uint64_t>("v.fmul v0, v0, 2") >> 32, 0x40000000);
  EXPECT_EQ(DataOf<uint64_t>("n = 3\nv.fsub v0, -n, v0") >> 32, 0xc0400000);
  EXPECT_EQ(DataOf<uint64_t>("v.cvt.f32.i32 v0, 2") >> 32, 2);
  EXPECT_THAT(ErrorOf("v.fmax v0, v0, 1065353216"), HasSubstr("takes floats"));
  for (const char* bits : {"v.fadd v1, v2, 0x00000001", "v.fmax v1, v2, 0xffffffff"}) {
    EXPECT_EQ(VectorInstructionText(DataOf<uint64_t>(bits)), bits);
  }
}

TEST(Assembler, TakesBackEveryVectorInstructionThatItPrints) {
  for (const VectorOpInfo& op : kVectorOps) {
    std::string text(op.mnemonic);
    if (op.form == VectorForm::kAxisSet) text += " 1, 5";
    const std::string_view letters = SyntaxOf(op.form).letters;
    for (size_t i = 0; i < letters.size(); ++i) {
      text += i == 0 ? " " : ", ";
      text += letters[i] <= 'd' ? fmt::format("v{}", 31 - i) : "1";
    }
    EXPECT_EQ(VectorInstructionText(DataOf<uint64_t>(text)), text);
  }
  for (const char* text : {"v.select v1, v2, v3, 2.0", "v.and v1, 0x7fffffff, v2"}) {
    EXPECT_EQ(VectorInstructionText(DataOf<uint64_t>(text)), text);
  }
}

TEST(Assembler, LoadsHbmAddressesAndLateConstants) {
  const auto code = [](const std::string& source) { return Build(source).segments[0].bytes; };
  EXPECT_EQ(code("la a0, x; li a1, n; .hbm; .byte 1; .hbm.bss; .zero 8; x: n = 0x12345"),
            code("li a0, HBM_BASE + 0x1008; li a1, 0x12345"));
}

TEST(Assembler, SettlesALongChainOfGrowingBranches) {
  // Each branch has exactly one other in its reach, and falls short once that one grows.
  std::string source;
  for (int i = 0; i < 100; ++i) {
    source += fmt::format("beq a0, a1, end{}\n.fill 400, 4, 0x13\n", i);
    if (i > 0) source += fmt::format("end{}:\n", i - 1);
    source += ".fill 221, 4, 0x13\n";
  }
  const ProgramImage image = Build(source + ".fill 2000, 4, 0x13\nend99: ret");
  EXPECT_EQ(image.segments[0].size_bytes, 100 * (8 + 621 * 4) + 2001 * 4);
}

TEST(Assembler, NamesTheLineOfEachInstruction) {
  const ScratchFolder folder;
  const std::string library = folder.Write("lib.s", ".macro twice\nnop\nnop\n.endm\nret\n");
  folder.Write("data.bin", "abcdefgh");
  const std::string name = folder.path() / "main.s";
  const ProgramImage image = ReadElf(
      Assemble(".include \"lib.s\"\r\n_start: twice\r\n/*\r\n*/ .incbin \"data.bin\", 2, 4", name),
      "a.elf");
  EXPECT_EQ(image.entry, 0x1004);
  EXPECT_EQ(image.SourceOf(0x1000), library + ":5");
  EXPECT_EQ(image.SourceOf(0x1008), name + ":2");
  EXPECT_EQ(image.SourceOf(0x100c), name + ":4");
  EXPECT_EQ(image.SourceOf(0x1010), "pc 0x1010");
  EXPECT_EQ(image.segments[0].bytes[12], 'c');
}

TEST(Assembler, NamesSemaphores) {
  using testing::Pair;
  EXPECT_EQ(DataOf<uint8_t>(".tpu.semaphore FULL, 4, 2\n.byte FULL + 1"), 5);
  EXPECT_THAT(SemaphoreNamesOf(Build(".tpu.semaphore FULL, 4, 2\n.tpu.semaphore DONE, 1\nnop")),
              ElementsAre(Pair(1, "DONE"), Pair(4, "FULL[0]"), Pair(5, "FULL[1]")));
  for (const std::string operands : {"A", "A, 0", "A, 65535, 2", "1, 1"}) {
    EXPECT_THAT(ErrorOf("nop\n.tpu.semaphore " + operands), StartsWith("a.s:2")) << operands;
  }
}

TEST(Assembler, NotesADefineThatIsNeverUsed) {
  const ProgramImage image =
      Build(".ifdef A\n.endif\n_start: li a0, M", {{"A", "1"}, {"M", "2"}, {"m", "3"}});
  EXPECT_THAT(image.manifest.notices,
              testing::ElementsAre("the program never uses the define 'm'"));
}

TEST(Assembler, TakesDefines) {
  const std::string source = ".ifndef N\nN = 1\n.endif\n.byte N";
  EXPECT_THAT(Build(source).segments[0].bytes, ElementsAre(1));
  EXPECT_THAT(Build(source, {{"M", "3"}, {"N", "M * 2"}}).segments[0].bytes, ElementsAre(6));
}

TEST(Assembler, NamesTheLineAndCauseOfErrors) {
  const std::pair<std::string, std::string> cases[] = {
      {"sltiuu a0, a0, 1", "did you mean 'sltiu'"},
      {"addi a0, a0, 2048", "outside -2048 to 2047"},
      {"addi a0, a0", "rd, rs1, immediate"},
      {"add a0, q1, a0", "expected a register, but found 'q1'"},
      {"ld a0,", "expected"},
      {"j nowhere", "'nowhere' is not defined"},
      {"j 1f", "'1f' is not defined"},
      {"j 1b", "no label '1'"},
      {"j . + (1 << 20)", "call and jump reach further"},
      {"lui a0, %hi(HBM_BASE)", "load the address with la"},
      {"x: addi a0, a0, %pcrel_lo(x)", "label of an auipc"},
      {"csrr a0, mxu_row", "did you mean 'mxu_rows'"},
      {"x: x:", "already defined, on line 2"},
      {"VMEM_BASE = 1", "is predefined"},
      {".byte 256", "does not fit in 8 bits"},
      {".quad 0x10000000000000000", "does not fit in 64 bits"},
      {".word 1.5", "not an integer"},
      {".word 1 / 0", "division by zero"},
      {".ascii \"open", "closing quote"},
      {"/* open", "no closing */"},
      {".zero later; later = 1", "defined before this line"},
      {".bss; .byte 1", "only zeros"},
      {".section .txt", "unknown section"},
      {".include \"absent.s\"", "absent.s: cannot read it"},
      {".if 1", "no .endif"},
      {".rept 2", "no .endr"},
      {".macro m; oops; .endm; m", "(in a macro used at a.s:2)"},
      {".tpu.dma row_byte=1", "did you mean 'row_bytes'"},
      {".tpu.dma count=[1, 2, 3, 4, 5]", "count: at most 4"},
      {".tpu.dma row_bytes=-1", "row_bytes: -1 is out of range"},
      {".tpu.matmul lhs=HBM_BASE", "does not fit in 32 bits"},
      {".tpu.matmul m=1, m=2", "given twice"},
      {".tpu.operand type=float", "unknown type 'float'"},
      {".tpu.result name=\"y\", type=f32, shape=[2]", "'address' is missing"},
      {".tpu.dump name=\"y\", address=0, type=f32, shape=[2], sharding=[[1]]", "does not have"},
      {".tpu.torus shape=[2], placement=[0, 0]", "each of 0 to 1 once"},
      {"v.add v0, 1, 2", "only one number"},
      {"v.store 1.0, 0", "only one number"},
      {"v.load v32, 0", "expected a vector register"},
      {std::string("a\0b", 3), "not UTF-8"},
      // Limits
      {"a = b; b = a; .word a", "depends on itself"},
      {".macro m; m; .endm; m", "nest over 256 deep"},
      {".rept 1 << 40; .endr", "expand to over 256 MiB"},
      {".macro m x; m \\x\\x\\x\\x\\x\\x\\x\\x; .endm; m abc", "expand to over 256 MiB"},
      {".word " + std::string(100000, '('), "nests over 200 deep"},
      {".zero 1 << 40", "contents of over 2 GiB"},
      {".hbm.bss; .zero 1 << 62", "reserves over 1024 GiB"},
  };
  for (const auto& [source, cause] : cases) {
    const std::string error = ErrorOf("nop\n" + source);
    EXPECT_THAT(error, StartsWith("a.s:2: ")) << source.substr(0, 80);
    EXPECT_THAT(error, HasSubstr(cause)) << source.substr(0, 80);
  }
  EXPECT_EQ(ErrorOf("# Nothing"), "a.s: there is no code in .text");
}

TEST(Assembler, RefusesAFileThatIncludesItself) {
  const ScratchFolder folder;
  const std::string source = ".include \"self.s\"";
  EXPECT_THAT(ErrorOf(source, folder.Write("self.s", source)), HasSubstr("nest over 256 deep"));
}

TEST(Assembler, ReadsOnlyThePartOfAFileThatItIncludes) {
  const ScratchFolder folder;
  const std::filesystem::path file = folder.Write("sparse.bin", "abcd");
  std::filesystem::resize_file(file, uint64_t{3} << 30);
  const std::string incbin = ".incbin \"" + file.string() + "\"";
  EXPECT_EQ(DataOf<uint32_t>(".rept 2; " + incbin + ", 1, 2; .endr"), 0x63626362U);
  EXPECT_THAT(ErrorOf(incbin), HasSubstr("contents of over 2 GiB"));
}

TEST(Assembler, KeepsToTheLimitsOfItsCaller) {
  const ScratchFolder folder;
  const std::string allowed = folder.Write("allowed", "nop\n");
  folder.Write("other", "nop\n");
  const AssemblyLimits limits{1 << 20, 1 << 10,
                              [&](const std::string& path) { return path == allowed; }};
  const auto assemble = [&](const char* source) {
    Assemble(source, folder.path() / "a.s", {}, limits);
  };
  assemble(".include \"allowed\"; .incbin \"allowed\"; .zero 1000");
  for (const char* source :
       {".include \"other\"", ".incbin \"other\"", ".zero 1025", "nop; .rept 40000; .endr"}) {
    EXPECT_THROW(assemble(source), InputError) << source;
  }
}

TEST(Assembler, GivesAnElfOrAnErrorForDamagedSource) {
  const std::string intact = R"(.macro m a, b=2
    1: li \a, \b + x; bnez \a, 1b
    .endm
    .irp r, a0, a1; m \r; .endr
    2: auipc a0, %pcrel_hi(x); ld a0, %pcrel_lo(2b)(a0); .balign 16; .insn r 0x33, 0, 1, a0, a1, a2
    .if 'a' > 3; .ascii "\x41\n"; .else; .fill 2, 4, 1; .endif
    .section .d, "aw"; x: .tpu.dma count=[1, x], source=x; v.fadd v1, v2, 1.5; .size x, . - x
    .tpu.result name="y", address=x, type=f32, shape=[2], sharding=[[0]])";
  ASSERT_EQ(ErrorOf(intact), "no error");
  std::mt19937 random(1);
  for (int round = 0; round < 1500; ++round) {
    std::string source = intact;
    const std::string piece = source.substr(random() % source.size(), random() % 4);
    source.replace(random() % source.size(), random() % 6, piece);
    const std::string error = ErrorOf(source);
    EXPECT_TRUE(error == "no error" || error.rfind("a.s:", 0) == 0) << error;
  }
}

}  // namespace
}  // namespace tpuvp
