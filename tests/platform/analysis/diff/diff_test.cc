#include <gmock/gmock.h>

#include "tests/harness/files.h"
#include "tests/harness/process.h"

namespace tpuvp {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

// A fixed copy and then one of BYTES, which HBM's bandwidth bounds.
constexpr char kTwoCopies[] = R"(
  .tpu.region id=1, name="fixed", kind="copy"
  .tpu.region id=2, name="varied", kind="copy", shapes="f32[8]"
  .ifdef EXTRA
  .tpu.region id=3, name="extra\033[2J", kind="copy"
  .endif
  .ifdef NAMESAKE
  .tpu.region id=4, name="varied", kind="copy", shapes="f32[9]"
  .endif
  .data
  .balign 8
fixed: .tpu.dma source=HBM_BASE, destination=VMEM_BASE, row_bytes=4096, done_semaphore=1
varied: .tpu.dma source=HBM_BASE, destination=VMEM_BASE, row_bytes=BYTES, done_semaphore=1
  .text
_start:
  li t0, QUEUE_DMA0
  li t1, 1
  .irp copy, fixed, varied
  addi s0, s0, 1
  csrw region, s0
  la t2, \copy
  tpu.dma t0, t2
  tpu.wait zero, t1, t1
  .endr
  li a0, 0
  li a7, 93
  ecall
)";

class DiffTest : public testing::Test {
 protected:
  std::string Run(const std::string& name, std::vector<std::string> options) const {
    const std::string out = folder_.path() / name;
    options.insert(options.begin(),
                   {"run", folder_.Write("p.s", kTwoCopies), "--timing-only", "--out", out});
    const ToolResult run = RunTpuvp(options);
    EXPECT_EQ(run.status, 0) << run.err;
    return out;
  }

  const ScratchFolder folder_;
};

TEST_F(DiffTest, NamesTheOperationsThatChangedAndNoOthers) {
  const std::string before = Run("a", {"-DBYTES=1000000"});
  const std::string after = Run("b", {"-DBYTES=3000000", "-DEXTRA"});
  const ToolResult diff = RunTpuvp({"diff", before, after + "/report.json"});
  EXPECT_EQ(diff.status, 0);
  EXPECT_THAT(
      diff.out,
      AllOf(ContainsRegex("HBM bytes +1004096 +3004096 +\\+199.2%"),
            ContainsRegex("\\+2\\.[0-9]+  varied copy f32\\[8\\]: .*HBM bytes \\+200.0%"),
            HasSubstr("extra [2J copy: added"), Not(HasSubstr("fixed")), Not(HasSubstr("chip"))));
  EXPECT_THAT(RunTpuvp({"diff", after, before}).out, HasSubstr("extra [2J copy: removed"));
}

TEST_F(DiffTest, SaysThatARowSumsNamesakes) {
  const std::string before = Run("a", {"-DBYTES=1000", "-DNAMESAKE"});
  const std::string after = Run("b", {"-DBYTES=3000", "-DNAMESAKE"});
  EXPECT_THAT(RunTpuvp({"diff", before, after}).out,
              HasSubstr("varied copy f32[8] and 1 more of that name: "));
}

TEST_F(DiffTest, NamesChangedKeysAndTheTopology) {
  const std::string before = Run("a", {"-DBYTES=64", "--set=hbm.bandwidth_gb_s=800"});
  const std::string after =
      Run("b", {"-DBYTES=64", "--set=hbm.bandwidth_gb_s=400.5", "--topology=2x2"});
  EXPECT_THAT(RunTpuvp({"diff", before, after}).out,
              AllOf(ContainsRegex("hbm.bandwidth_gb_s +800 +400.5\n"),
                    ContainsRegex("topology.chips +1 +4\n"), Not(HasSubstr("mxu.rows"))));
  EXPECT_THAT(RunTpuvp({"diff", before, before}).out, HasSubstr("No chip key, total or operation"));
}

TEST_F(DiffTest, AWholeNumberMayHaveAPoint) {
  const std::string run = Run("a", {"-DBYTES=64", "--topology=2x2"});
  std::string text = ContentsOf(run + "/report.json");
  text.replace(text.find("[2, 2]"), 6, "[2.0, 2e0]");
  const std::string rewritten = folder_.Write("rewritten.json", text);
  EXPECT_THAT(RunTpuvp({"diff", run, rewritten}).out, HasSubstr("No chip key, total or operation"));
  EXPECT_THAT(RunTpuvp({"diff", run, Run("b", {"-DBYTES=64", "--chip", rewritten})}).out,
              HasSubstr("No chip key, total or operation"));
}

TEST_F(DiffTest, RefusesWhatIsNoReport) {
  const std::string run = Run("a", {"-DBYTES=64"});
  const std::pair<std::string, std::string> cases[] = {
      {"{\n\"schema\": 1,\nx", "bad.json:3: is not a run's report.json"},
      {"[1]", "/schema is missing"},
      {R"({"schema": "1"})", "/schema is not a number"},
      {R"({"schema": 9})", "has schema 9"}};
  for (const auto& [text, complaint] : cases) {
    const ToolResult diff = RunTpuvp({"diff", run, folder_.Write("bad.json", text)});
    EXPECT_EQ(diff.status, 2);
    EXPECT_THAT(diff.err, HasSubstr(complaint));
  }
  EXPECT_THAT(RunTpuvp({"diff", run}).err, HasSubstr("AFTER is missing"));
}

}  // namespace
}  // namespace tpuvp
