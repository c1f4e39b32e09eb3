#include <gmock/gmock.h>

#include "tests/harness/files.h"
#include "tests/harness/process.h"

namespace tpuvp {
namespace {

using testing::AllOf;
using testing::HasSubstr;

// Prints LETTER. With TENSOR it declares a result, and with CONSTANT it has that in HBM.
constexpr char kSpeaker[] = R"(
  li a0, 1; la a1, text; li a2, 2; li a7, 64; ecall
  .if LETTER == 'F'
  unimp
  .endif
  li a0, 0; li a7, 93; ecall
  .data
text: .byte LETTER, '\n'
  .ifdef TENSOR
  .tpu.argument name="x", address=HBM_BASE + TENSOR, type=i32, shape=[1]
  .endif
  .ifdef CONSTANT
  .section .hbm
  .word CONSTANT
  .endif
)";

class FirmwarePerCore : public testing::Test {
 protected:
  // On two chips of two cores, whose program prints `a`.
  ToolResult Run(const std::string& firmware, const std::string& defines = "") const {
    folder_.Write("main.s", kSpeaker);
    folder_.Write("other.s", std::string("\n\n") + kSpeaker);
    const std::string scenario =
        "format = 1\nchip = 'v3'\ntopology = '2x1'\nprogram = 'main.s'\n"
        "defines = { LETTER = 97" +
        defines + " }\n[[firmware]]\nprogram = 'other.s'\n" + firmware;
    return RunTpuvp(
        {"run", folder_.Write("s.toml", scenario), "--quiet", "--out", folder_.path() / "out"});
  }

  std::string Refusal(const std::string& firmware, const std::string& defines = "") const {
    const ToolResult result = Run(firmware, defines);
    EXPECT_EQ(result.status, 2);
    return result.err;
  }

  ScratchFolder folder_;
};

TEST_F(FirmwarePerCore, ReplacesTheProgramOnTheChosenCores) {
  const ToolResult result =
      Run("cores = [1]\ndefines = { LETTER = 98 }\n"
          "[[firmware]]\nprogram = 'other.s'\nchips = [1]\ncores = [0]\ndefines = { LETTER = 99 }");
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.out, testing::MatchesRegex("[^\n]*a\n[^\n]*b\n[^\n]*c\n[^\n]*b\n"));
}

TEST_F(FirmwarePerCore, AFailureNamesTheLineOfItsOwnCore) {
  EXPECT_THAT(Run("chips = [1]\ndefines = { LETTER = 70 }").err,
              HasSubstr("other.s:6: chip 1 core 0"));
}

TEST_F(FirmwarePerCore, RefusesCoresThatAreMissingOrTaken) {
  EXPECT_THAT(Refusal("chips = [2]"), AllOf(HasSubstr("s.toml:6"), HasSubstr("no chip 2")));
  EXPECT_THAT(Refusal("cores = []"), HasSubstr("a list of numbers"));
  EXPECT_THAT(Refusal("cores = [1]\n[[firmware]]\nprogram = 'other.s'\nchips = [1]"),
              AllOf(HasSubstr("s.toml:9"), HasSubstr("chip 1 core 1 already has")));
}

TEST_F(FirmwarePerCore, RefusesProgramsThatDisagreeAboutMemory) {
  EXPECT_THAT(Refusal("defines = { TENSOR = 8 }"), HasSubstr("has no such tensor"));
  EXPECT_THAT(Refusal("defines = { TENSOR = 8 }", ", TENSOR = 0"), HasSubstr("has another"));
  EXPECT_THAT(Refusal("cores = [1]\ndefines = { CONSTANT = 1 }", ", CONSTANT = 2"),
              HasSubstr("other constants in HBM"));
  EXPECT_EQ(Run("chips = [1]\ndefines = { CONSTANT = 1 }", ", CONSTANT = 2").status, 0);
}

}  // namespace
}  // namespace tpuvp
