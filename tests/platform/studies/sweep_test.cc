#include "platform/studies/sweep/sweep.h"

#include <gmock/gmock.h>

#include "tests/harness/files.h"
#include "tests/harness/process.h"

namespace tpuvp {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

class SweepTest : public testing::Test {
 protected:
  ScratchFolder folder_;
  std::string program_ = folder_.Write("<script>.s", "_start:\n  li a7, 93\n  ecall\n");
  std::filesystem::path out_ = folder_.path() / "out";
};

TEST_F(SweepTest, RunsEveryCombinationAndRecordsFailures) {
  const ToolResult run = RunTpuvp({"sweep", program_, "--out", out_, "--set", "core.clock_mhz=1000",
                                   "--set", "core.launch_ns=2000, 1000", "--set", "mxu.rows=0,8"});
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(
      ContentsOf(out_ / "sweep.csv"),
      ContainsRegex(
          "^core.clock_mhz,core.launch_ns,mxu.rows,status,cycles,time_us,[^\n]*\n"
          "1000,2000,0,failed,,[^\n]*mxu.rows[^\n]*\n1000,2000,8,ok,200[0-9],2\\.00[^\n]*,0,,\n"
          "1000,1000,0,failed,[^\n]*\n1000,1000,8,ok,100[0-9],1\\.00[^\n]*,1,,\n$"));
  EXPECT_THAT(run.out, HasSubstr("uJ  core.clock_mhz=1000 core.launch_ns=1000 mxu.rows=8\nWrote"));
  EXPECT_THAT(ContentsOf(out_ / "sweep.html"), HasSubstr("\\u003cscript>.s"));
  EXPECT_EQ(RunTpuvp({"sweep", program_, "--out", out_, "--set", "mxu.rows=0"}).status, 2);
  EXPECT_THAT(RunTpuvp({"sweep", program_, "--out", out_, "--set", "mxu.rowz=8"}).err,
              HasSubstr("mxu.rows"));
}

TEST_F(SweepTest, AFailureThatTheScenarioExpectsIsNoDesign) {
  const std::string scenario = SourceFolder() / "scenarios/network/mismatched_barrier.toml";
  EXPECT_EQ(RunTpuvp({"sweep", scenario, "--out", out_}).status, 1);
  EXPECT_THAT(ContentsOf(out_ / "sweep.csv"), ContainsRegex("\nfailed,,,,,,,0,.*deadlock"));
}

TEST_F(SweepTest, AKeyInAnyLetterCaseIsOneList) {
  const ToolResult run = RunTpuvp({"sweep", program_, "--out", out_, "--timing-only", "--set",
                                   "MXU.Rows=8", "--set", "mxu.rows=16"});
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(ContentsOf(out_ / "sweep.csv"), ContainsRegex("^mxu.rows,status.*\n8,ok.*\n16,ok"));
}

TEST_F(SweepTest, ADefineGivenTwiceIsOneList) {
  const ToolResult run = RunTpuvp({"sweep", program_, "--out", out_, "-DN=8", "-DM=2", "-DN=16"});
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(ContentsOf(out_ / "sweep.csv"), ContainsRegex("^N,status.*\n8,ok.*\n16,ok"));
}

TEST_F(SweepTest, RefusesAnUnknownChipBeforeAnyRun) {
  const ToolResult run = RunTpuvp({"sweep", program_, "--out", out_, "--chip", "v5e,v9"});
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err, HasSubstr("unknown chip 'v9'"));
}

TEST_F(SweepTest, ANoticeReachesTheScreenTheTableAndThePage) {
  const ToolResult run = RunTpuvp({"sweep", program_, "--out", out_, "-DUNUSED=1,2"});
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.out, ContainsRegex("Note, on 2 of 2 points: [^\n]*UNUSED"));
  EXPECT_THAT(ContentsOf(out_ / "sweep.csv"), ContainsRegex(",notices\n1,ok[^\n]*UNUSED"));
  EXPECT_THAT(ContentsOf(out_ / "sweep.html"), ContainsRegex("\"notices\":..[^]]*UNUSED"));
}

TEST_F(SweepTest, TooManyPointsLeaveTheEarlierResults) {
  ASSERT_EQ(RunTpuvp({"sweep", program_, "--out", out_}).status, 0);
  std::string values = "1";
  for (int value = 2; value <= 1001; ++value) values += "," + std::to_string(value);
  const ToolResult run = RunTpuvp({"sweep", program_, "--out", out_, "--set", "mxu.rows=" + values,
                                   "--set", "mxu.cols=" + values});
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err, HasSubstr("more than 1000000 points"));
  EXPECT_TRUE(exists(out_ / "sweep.csv"));
}

TEST_F(SweepTest, ResumesWithThePointsThatHadFinished) {
  SweepPlan plan{{program_, "-DUNUSED"},
                 {{"launch", "--set=core.launch_ns=", {"1000", "2000", "3000"}}},
                 "first"};
  const Runner runner(BuildFolder() / "tpuvp", out_, 1);
  const std::filesystem::path journal = folder_.path() / "journal";
  EXPECT_THROW(Sweep(plan, runner, journal,
                     [](size_t done, size_t) {
                       if (done == 2) throw std::runtime_error("killed");
                     }),
               std::runtime_error);

  std::vector<size_t> seen;
  const auto watch = [&](size_t done, size_t) { seen.push_back(done); };
  const std::vector<SweepPoint> resumed = Sweep(plan, runner, journal, watch);
  plan.fingerprint = "changed";
  EXPECT_EQ(SweepCsv(plan, Sweep(plan, runner, journal, watch)), SweepCsv(plan, resumed));
  EXPECT_THAT(resumed[0].notices, testing::ElementsAre(HasSubstr("UNUSED")));
  EXPECT_THAT(seen, testing::ElementsAre(2, 3, 0, 1, 2, 3));
}

TEST(ParetoFront, KeepsWhatNothingBeats) {
  std::vector<SweepPoint> points;
  for (const auto& [time, energy] :
       {std::pair(3, 1), {1, 5}, {2, 5}, {2, 2}, {2, 2}, {2, 3}, {4, 1}}) {
    points.push_back({{}, "", 0, 1.0 * time, 1.0 * energy});
  }
  points.push_back({{}, "failed"});
  MarkParetoFront(points);
  std::string front;
  for (const SweepPoint& point : points) front += point.on_front ? '1' : '0';
  EXPECT_EQ(front, "11011000");
}

}  // namespace
}  // namespace tpuvp
