#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <sstream>

#include "firmware/assembler/assembler.h"
#include "firmware/elf/disassembler.h"
#include "firmware/elf/elf_reader.h"
#include "firmware/elf/manifest_text.h"
#include "firmware/sdk/c_compiler.h"
#include "models/arch/isa/operand_syntax.h"
#include "tests/firmware/sdk/sdk_fixture.h"

namespace tpuvp {
namespace {

using testing::AllOf;
using testing::HasSubstr;

std::vector<std::string> CodeBlocks(const std::string& page, const std::string& language) {
  const std::string text = ContentsOf(SourceFolder() / "docs" / page);
  const std::string fence = "```" + language + "\n";
  std::vector<std::string> blocks;
  for (size_t at = 0; (at = text.find(fence, at)) != std::string::npos;) {
    at += fence.size();
    blocks.push_back(text.substr(at, text.find("```", at) - at));
  }
  return blocks;
}

class SdkLanguage : public Sdk, public testing::WithParamInterface<const char*> {};
INSTANTIATE_TEST_SUITE_P(Sdk, SdkLanguage, testing::Values("k.c", "k.cc"));

TEST_P(SdkLanguage, WritesTheSameVectorWordsAsTheAssembler) {
  std::string c;
  std::string assembly;
  const auto add = [&](std::string name, const std::string& operands) {
    assembly += name + " " + operands + "\n";
    std::replace(name.begin(), name.end(), '.', '_');
    c += fmt::format("{}({}),\n", name, operands);
  };
  for (const VectorOpInfo& op : kVectorOps) {
    std::string operands = op.form == VectorForm::kAxisSet ? "0, 3" : "";
    for (const char letter : SyntaxOf(op.form).letters) {
      operands += operands.empty() ? "" : ", ";
      operands += letter <= 'd' ? fmt::format("V{}", 31 + 'a' - letter) : "1";
    }
    if (op.mnemonic != "v.halt") add(std::string(op.mnemonic), operands);
  }
  for (const char* constant : {"0", "-1", "0xffffffff", "0.0", "-0.0", "1.0", "-0.1", "3.4e38",
                               "1e-40", "1.17549435e-38", "inf", "-inf", "nan"}) {
    add("v.select", fmt::format("V1, V2, {}, V3", constant));
  }
  for (const char* integer : {"0", "2", "-3", "16777216"})
    add("v.fmul", fmt::format("V1, V2, {}", integer));
  const std::string listing = Disassemble(
      CompileC({Write("TPU_PROGRAM(all, " + c + "v_next()); int main(void) { return (long)all; }",
                      GetParam())},
               {{"inf", "__builtin_inf()"}, {"nan", "__builtin_nanf(\"\")"}}),
      "k.elf");
  const auto instructions = [](const std::string& text) {
    std::istringstream lines(text.substr(text.find("all:\n") + 5));
    std::vector<std::string> found;
    for (std::string line; std::getline(lines, line) && line.find("v.") != std::string::npos;) {
      found.push_back(line.substr(line.find("v.")));
    }
    return found;
  };
  const auto expected = instructions(
      Disassemble(Assemble("nop; .data; all:" + assembly + "v.next; v.halt", "k.s"), "k.elf"));
  EXPECT_GT(expected.size(), std::size(kVectorOps));
  EXPECT_EQ(instructions(listing), expected);
}

TEST_F(Sdk, DeclaresTheManifestInOrder) {
  const std::string source = Write(R"(
    TPU_TORUS(2, 2);
    TPU_REQUIRE("mxu.rows", "128");
    TPU_ARGUMENT(b, TPU_BF16, 8, 1024);
    TPU_SHARDED_ARGUMENT(a, TPU_F32, 4, 8, 1024);
    TPU_RESULT(scalar, TPU_I32);
    TPU_DUMP(huge, TPU_U8, 1 << 20, 1 << 14);
    int main(void) { return 0; })");
  const std::string elf = CompileC({source});
  EXPECT_EQ(ManifestText(ReadElf(elf, "k.elf").manifest), R"(.tpu.torus shape=[2, 2]
.tpu.require key="mxu.rows", value="128"
.tpu.argument name="b", address=HBM_BASE, type=bf16, shape=[8, 1024]
.tpu.argument name="a", address=HBM_BASE+0x4000, type=f32, shape=[8, 1024], sharding=[[0], []]
.tpu.result name="scalar", address=HBM_BASE+0x6000, type=i32, shape=[]
.tpu.dump name="huge", address=HBM_BASE+0x7000, type=u8, shape=[1048576, 16384]
)");
  EXPECT_TRUE(CompileC({source}) == elf) << "two builds differ";
}

TEST_F(Sdk, PrintsAsTheHostsLibraryDoes) {
  std::string calls;
  std::string expected;
#define EXPECT_PRINTS(format, ...)                              \
  {                                                             \
    char text[512];                                             \
    std::snprintf(text, sizeof text, format "\n", __VA_ARGS__); \
    expected += text;                                           \
    calls += "printf(" #format "\"\\n\", " #__VA_ARGS__ ");\n"; \
  }
  EXPECT_PRINTS("%d %i %u %x %X %o %%", -5, 0, -1, 255, 255, 8);
  EXPECT_PRINTS("%ld %llu %zu %hhd %hu %#lx", INT64_MIN, ~0ULL, sizeof(long), (char)-56,
                (unsigned short)-1, 1L << 40);
  EXPECT_PRINTS("[%5d] [%-5d] [%05d] [%+d] [% d] [%.3d] [%*d]", 42, 42, -42, 42, 42, 7, -4, 1);
  EXPECT_PRINTS("[%s] [%6.2s] [%-3c] %p %300d", "text", "text", 'c', (void*)0x1234, 1);
  EXPECT_PRINTS("%f %.0f %.0f %.2f %8.3f %f %f", 1.5, 0.4, 2.5, 9.999, -0.0005001, 1e15, -0.0);
  EXPECT_PRINTS("%e %.2e %.0e %e %e", 12345.678, 9.999e-7, 25.0, 0.0, 1e300);
  EXPECT_PRINTS("%g %g %g %g %g %.3g %g %.9g", 100.0, 1e6, 999999.5, 1e-4, 1e-5, 3.14159, 0.0,
                0.1F);
  EXPECT_PRINTS("%f %5g", __builtin_inf(), -__builtin_inf());
#undef EXPECT_PRINTS
  const ToolResult run = Run(Write("int main(void) {" + calls + R"(puts("a"); putchar('b'); })"));
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.out, HasSubstr(expected + "a\nb"));
}

TEST_F(Sdk, NamesTheUsersLine) {
  const std::pair<std::string, std::string> cases[] = {
      {"tpu_dma(TPU_DMA(0), .source = 1L << 50, .row_bytes = 8);", "dma0"},
      {"tpu_gemm(TPU_MXU(0), .m = 1, .k = 1, .n = 1);", "mxu0"},
      {"tpu_wait(TPU_QUEUE_SCALAR, 1, 1);", "deadlock"},
      {"assert(tpu_chip_count() == 2);", "134"},
      {"tpu_vmem_alloc(1L << 40);", "exit status 1"},
  };
  for (const auto& [code, cause] : cases) {
    const ToolResult run = Run(Write("int main(void) {\n" + code + "\n}"));
    EXPECT_EQ(run.status, 1);
    EXPECT_THAT(run.err, AllOf(HasSubstr("k.c:3"), HasSubstr(cause)));
  }
}

TEST_F(Sdk, RefusesWhatDoesNotCompile) {
  const ToolResult run =
      Run(Write("TPU_PROGRAM(p, v_add(V0, 1, 2));\nint main(void) { return (long)p; }"));
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err, AllOf(HasSubstr("k.c:2"), HasSubstr("only one number")));
}

TEST_F(Sdk, RefusesAnIntegerThatLooksLikeAFloatsBits) {
  const ToolResult run = Run(Write("TPU_PROGRAM(p, v_fmax(V0, V0, 0xff800000));"));
  EXPECT_THAT(run.err, AllOf(HasSubstr("k.c:2"), HasSubstr("takes floats")));
}

TEST_F(Sdk, InitialisesAndFinalises) {
  const ToolResult run = Run(Write(R"(
    _Thread_local volatile int given = 7;
    _Thread_local _Alignas(64) volatile long zeroed[3];
    static volatile int after[32];
    __attribute__((constructor(200))) static void second(void) { printf("b"); }
    __attribute__((constructor(101))) static void first(void) { printf("a"); }
    __attribute__((destructor)) static void last(void) { printf("z\n"); }
    int main(void) {
      for (int i = 0; i < 32; ++i) after[i] = -1;
      printf("%d %ld %d", given, zeroed[0] | zeroed[2], (int)((uintptr_t)zeroed % 64));
    })"),
                             {"-q"});
  EXPECT_EQ(run.out, "ab7 0 0z\n") << run.err;
}

TEST_F(Sdk, TheCommandInARefusalBuildsFilesThatShareTensors) {
  folder_.Write("shared.h", R"(#include <tpu.h>
    TPU_ARGUMENT(x, TPU_F32, 1024);
    TPU_SCALAR_ARGUMENT(count, 1);
    TPU_HBM_BUFFER(both, 64);
    void check(tpu_address x_there, tpu_address both_there, tpu_address own_there, volatile void* at);)");
  folder_.Write("a.c", R"(#include "shared.h"
    TPU_HBM_BUFFER(own, 64);
    int main(void) { check(x, both, own, count); })");
  folder_.Write("b.c", R"(#include "./shared.h"
    TPU_HBM_BUFFER(own, 64);
    void check(tpu_address x_there, tpu_address both_there, tpu_address own_there, volatile void* at) {
      assert(x == x_there && both == both_there && own != own_there && at == count);
    })");
  const std::string refusal = Run("/bin/true").err;
  std::string command = refusal.substr(refusal.find("riscv64-unknown-elf-gcc"));
  command.replace(command.find("FILE.c"), 6, "a.c b.c");
  WriteSdk(folder_.path() / "sdk");
  const ToolResult gcc = RunTool({"sh", "-c", command}, folder_.path());
  ASSERT_EQ(gcc.status, 0) << gcc.err;
  const ToolResult run = Run(folder_.path() / "a.out");
  EXPECT_EQ(run.status, 0) << run.out << run.err;
  const ProgramImage image = ReadElf(ContentsOf(folder_.path() / "a.out"), "a.out");
  EXPECT_EQ(image.manifest.tensors.size(), 2);
  EXPECT_EQ(image.segments.back().size_bytes, 3 * 4096 + 64);
}

TEST_F(Sdk, CycleCounterAgreesWithTheReport) {
  // The difference leaves as the exit status, since printing it would take cycles of its own.
  const std::string source = Write(R"(
    int main(void) {
      const long start = tpu_cycle();
      {
        TPU_REGION("copy");
        tpu_dma(TPU_DMA(0), .source = TPU_HBM_BASE, .destination = TPU_VMEM_BASE, .row_bytes = BYTES);
      }
      tpu_drain(TPU_DMA(0), 1);
      exit(tpu_cycle() - start);
    })");
  std::vector<int64_t> counted;
  std::vector<int64_t> total;
  std::vector<int64_t> region;
  for (const char* bytes : {"BYTES=1<<16", "BYTES=1<<24"}) {
    const std::string error = Run(source, {"--timing-only", "-D", bytes}).err;
    const std::string_view before = "exit status ";
    ASSERT_THAT(error, HasSubstr(before));
    counted.push_back(std::stol(error.substr(error.find(before) + before.size())));
    const boost::json::value report = Report();
    total.push_back(report.at("cycles").as_int64());
    region.push_back(report.at("regions").at(0).at("cycles").as_int64());
  }
  EXPECT_GT(counted[1] - counted[0], 10000);
  EXPECT_EQ(counted[1] - counted[0], total[1] - total[0]);
  EXPECT_EQ(counted[1] - counted[0], region[1] - region[0]);
  EXPECT_GT(counted[0], region[0]);
  EXPECT_LT(counted[0], total[0]);
}

TEST_F(Sdk, KernelsRunOnOtherArrays) {
  for (const char* kernel : {"matmul", "matmul_int16", "convolution", "attention"}) {
    const ToolResult run = Run(SourceFolder() / "scenarios/c" / (kernel + std::string(".toml")),
                               {"--chip", "v4", "--set", "mxu.rows=24", "--set", "mxu.cols=40",
                                "--set", "mxu.count=3", "--jitter", "1"});
    EXPECT_EQ(run.status, 0) << kernel << run.err;
  }
}

TEST_F(Sdk, TheManualsExamplesRun) {
  for (const std::filesystem::path& program :
       {folder_.Write("a.s", CodeBlocks("reference/assembly.md", "asm").at(0)),
        folder_.Write("a.c", CodeBlocks("reference/sdk.md", "c").at(0))}) {
    const ToolResult run = Run(program);
    EXPECT_EQ(run.status, 0) << run.err;
  }
}

TEST_F(Sdk, TheTutorialQuotesItsScenarios) {
  std::string sources;
  for (const auto& file :
       std::filesystem::directory_iterator(SourceFolder() / "scenarios/tutorial")) {
    sources += ContentsOf(file);
  }
  const std::vector<std::string> blocks = CodeBlocks("guide/write_firmware.md", "c");
  EXPECT_GE(blocks.size(), 4);
  for (const std::string& block : blocks) EXPECT_THAT(sources, HasSubstr(block));
}

}  // namespace
}  // namespace tpuvp
