#include <gmock/gmock.h>

#include "models/arch/chip/chip_loader.h"
#include "tests/harness/files.h"
#include "tests/harness/process.h"

namespace tpuvp {
namespace {

using testing::HasSubstr;

class Calibrate : public testing::Test {
 protected:
  ToolResult Run(const std::string& table, std::vector<std::string> flags) {
    folder_.Write(
        "spin.s",
        "_start:\n  li t0, ${turns}\n1:\n  addi t0, t0, -1\n  bnez t0, 1b\n  li a7, 93\n  ecall\n");
    flags.insert(flags.begin(), {"calibrate", folder_.Write("times.csv", table), "--out", out_});
    return RunTpuvp(flags);
  }

  ScratchFolder folder_;
  std::filesystem::path out_ = folder_.path() / "out";
};

// A turn takes 3 cycles, so these are the times of a chip at 1,000 MHz that launches in 2 us.
constexpr char kTimes[] =
    "chip,program,turns,latency_us\nv5e,spin.s,100,2.3\nv5e,spin.s,1000,5\nv5e,spin.s,10000,32\n";

TEST_F(Calibrate, FindsTheKeysThatMadeTheTimes) {
  const ToolResult run =
      Run(kTimes, {"--fit", "core.launch_ns", "--fit", "core.clock_mhz=500:2000", "--tries", "60"});
  ASSERT_EQ(run.status, 0) << run.err;
  const ChipConfig chip = LoadChip(out_ / "chip.toml");
  EXPECT_NEAR(chip.core.launch_ns, 2000, 40);
  EXPECT_NEAR(chip.core.clock_mhz, 1000, 20);
  EXPECT_THAT(ContentsOf(out_ / "errors.csv"), HasSubstr("spin.s turns=1000,5,"));
}

TEST_F(Calibrate, ARowThatIsHeldBackDoesNotMoveTheFit) {
  // The second row's time is twice that of the chip that made the others.
  const ToolResult run =
      Run("program,turns,latency_us\nspin.s,100,2.3\nspin.s,1000,10\nspin.s,200,2.6\n",
          {"--set", "core.clock_mhz=1000", "--fit", "core.launch_ns", "--hold-back", "50"});
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_NEAR(LoadChip(out_ / "chip.toml").core.launch_ns, 2000, 20);
  EXPECT_THAT(run.out, testing::ContainsRegex("(49.9|50.0|50.1) .*times.csv, held back"));
  EXPECT_THAT(ContentsOf(out_ / "errors.csv"), testing::ContainsRegex("turns=1000,[^\n]*,yes"));
}

TEST_F(Calibrate, WithoutKeysOnlyCompares) {
  // At 2,000 MHz with a launch of 1 us, every time is half the measured one.
  const ToolResult run =
      Run(kTimes, {"--set", "core.clock_mhz=2000", "--set", "core.launch_ns=1000"});
  EXPECT_THAT(run.out, HasSubstr("50.0 / 50.0"));
  EXPECT_FALSE(exists(out_ / "chip.toml"));
}

TEST_F(Calibrate, NamesColumnsThatNoProgramReads) {
  const ToolResult run = Run("program,turns,batch,latency_us\nspin.s,1,8,2\n", {});
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.err, testing::EndsWith("only label rows: batch\n"));
}

TEST_F(Calibrate, NeverWritesOverItsInput) {
  out_ = folder_.path();
  const std::string chip = folder_.Write("chip.toml", "extends = 'v5e'\n");
  EXPECT_EQ(Run(kTimes, {"--chip", chip, "--fit", "core.launch_ns"}).status, 2);
  EXPECT_EQ(ContentsOf(chip), "extends = 'v5e'\n");
  const std::string table = folder_.Write("errors.csv", kTimes);
  EXPECT_EQ(Run(kTimes, {"--table", table}).status, 2);
  EXPECT_EQ(ContentsOf(table), kTimes);
}

TEST_F(Calibrate, RefusesWithTheCause) {
  EXPECT_THAT(Run(kTimes, {"--fit", "core.launch_nz"}).err, HasSubstr("core.launch_ns"));
  EXPECT_THAT(Run(kTimes, {"--fit", "core.launch_ns=9:1"}).err, HasSubstr("LOW:HIGH"));
  EXPECT_THAT(Run("program,latency_us\nspin.s,1\n", {}).err,
              HasSubstr("times.csv:2: the program needs a value in a column 'turns'"));
  EXPECT_THAT(Run("program,turns,latency_us\nspin.s,1,2,5\n", {}).err,
              HasSubstr("times.csv:2: this row has 4 cells"));
  EXPECT_THAT(Run("program,turns,latency_us\nspin.s,x y,1\n", {}).err,
              HasSubstr("times.csv:2: this row's run failed"));
}

}  // namespace
}  // namespace tpuvp
