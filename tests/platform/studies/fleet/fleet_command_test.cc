#include <gmock/gmock.h>

#include <boost/json/parse.hpp>
#include <boost/json/value.hpp>

#include "tests/harness/files.h"
#include "tests/harness/process.h"

namespace tpuvp {
namespace {

using testing::HasSubstr;

// Each test's own lines start at line 15, in the table of the job.
constexpr char kFleet[] = R"(chip = "v4"
days = 100
[pod]
shape = "8x8x8"
[failures]
host = { per_day = 0.01, repair_hours = 24 }
cable = { per_day = 0.001, repair_hours = 24 }
switch = { per_day = 0.01, repair_hours = 24, slowdown = 0.05 }
[jobs.a]
program = "layer.csv"
topology = "1x1"
checkpoint_interval_s = 3600
checkpoint_s = 60
start_s = 100
)";

class Fleet : public testing::Test {
 protected:
  ToolResult Run(const std::string& lines, std::vector<std::string> flags = {}) {
    folder_.Write("layer.csv", "Layer,M,N,K\nonly,1024,512,256\n");
    flags.insert(flags.begin(),
                 {"fleet", folder_.Write("pod.toml", kFleet + lines), "--out", out_});
    return RunTpuvp(flags);
  }
  boost::json::value Read(const std::string& name) {
    return boost::json::parse(ContentsOf(out_ / name));
  }
  double At(const std::string& pointer) {
    return Read("fleet.json").at_pointer(pointer).to_number<double>();
  }

  ScratchFolder folder_;
  std::filesystem::path out_ = folder_.path() / "out";
};

TEST_F(Fleet, AccountsForAllOfThePodsTime) {
  const ToolResult run =
      Run("slice = '4x4x8'\narrivals_per_day = 3\nsteps = 5e9\n[jobs.b]\n"
          "program = 'layer.csv'\ntopology = '1x1'\nslice = '2x2x1'\n"
          "checkpoint_interval_s = 1000");
  ASSERT_EQ(run.status, 0) << run.err;
  const boost::json::value report = Read("fleet.json");
  double sum = 0;
  for (const auto& share : report.at_pointer("/cases/0/shares").as_object()) {
    EXPECT_GT(share.value().to_number<double>(), 0) << share.key();
    sum += share.value().to_number<double>();
  }
  EXPECT_NEAR(sum, 1, 1e-9);
  const std::string goodput = "/cases/0/goodput/";
  EXPECT_NEAR(At(goodput + "scheduling") * At(goodput + "runtime") * At(goodput + "program"),
              At(goodput + "total"), 1e-12);
  EXPECT_EQ(At("/runs"), 1);
}

TEST_F(Fleet, TakesStepsFromARunOfTheProgram) {
  ASSERT_EQ(Run("slice = '4x4x4'").status, 0);
  RunTpuvp({"run", folder_.path() / "layer.csv", "--chip", "v4", "--out", out_});
  EXPECT_DOUBLE_EQ(At("/cases/0/jobs/0/step_us"),
                   Read("report.json").at("time_us").to_number<double>());
  // Two cores have four arrays of 128 x 128 each, at 1,050 MHz.
  EXPECT_NEAR(At("/cases/0/jobs/0/ideal_step_us"), 1024.0 * 512 * 256 / (8 * 128 * 128) / 1050,
              1e-9);
}

TEST_F(Fleet, TimesAProgramWithTheLinksOfItsSlice) {
  const std::string program = SourceFolder() / "scenarios/fleet/data_parallel.mlir";
  const ToolResult run =
      Run("slice = '2x2x1'\n[jobs.b]\nslice = '4x4x8'\ntwisted = true\nsteps = 1\n"
          "program = '" +
          program + "'\n[vary]\npod.optical_switches = [true, false]");
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_LT(At("/cases/0/jobs/1/step_us"), At("/cases/1/jobs/1/step_us"));
}

TEST_F(Fleet, RepeatsForASeed) {
  const auto report = [&](const std::string& seed) {
    Run("slice = '4x4x4'", {"--seed", seed});
    return Read("fleet.json").at_pointer("/cases/0/shares");
  };
  EXPECT_EQ(report("1"), report("1"));
  EXPECT_NE(report("1"), report("2"));
}

TEST_F(Fleet, FailsAnExpectationThatDoesNotHold) {
  const ToolResult run =
      Run("slice = '4x4x4'\n[expect.report]\ncases.0.goodput.total = {min = 0.5}");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, HasSubstr("pod.toml:17: cases.0.goodput.total is 0.0"));
}

TEST_F(Fleet, SkipsExpectationsWhenAnOptionChangesTheRun) {
  const ToolResult run = Run(
      "slice = '4x4x4'\n[expect.report]\ncases.0.goodput.total = {min = 0.5}", {"--chip", "v5p"});
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.out, HasSubstr("skipped, because of --chip"));
}

TEST_F(Fleet, RefusesWithTheLineAndKeepsTheOlderReport) {
  ASSERT_EQ(Run("slice = '4x4x4'").status, 0);
  const std::pair<std::string, std::string> refusals[] = {
      {"slice = '4x4x6'", ":15: jobs.a.slice must be whole 4x4x4 cubes"},
      {"slice = '1x1x1'", ":15: jobs.a.slice must be made of whole hosts"},
      {"slice = '8x8x12'", ":15: jobs.a.slice must be a shape that fits"},
      {"slice = '4x4x12'\ntwisted = true", ":16: only whole cubes with axes of k and 2k"},
      {"slice = '4x4x4'\nstep = 5", ":16: unknown key 'jobs.a.step'; did you mean 'steps'?"},
      {"slice = '4x4x4'\narrivals_per_day = 1e6", "lower days"},
      {"slice = '4x4x4'\n[set]\nhbm.bandwith_gb_s = 1", ":17: "},
      {"slice = '4x4x4'\ndefines = {x = 1}", ":9: the run of jobs.a failed"},
      {"[vary]\njobs.a.slice = ['4x4x4',\n'4x4']\ndays = [1, -1]", ":18: days must be a number"},
      {"[vary]\njobs.b.slice = ['4x4x4']",
       ":16: 'jobs.b.slice' varies, but the file has no table 'b'"},
      {"slice = '4x4x4'\npeak = 'fp8'", ":9: this chip's MXUs have no fp8"},
      {"[vary]\ndays = 3", ":16: days must be a list"},
      {"[vary]\nvary = [1]", ":16: 'vary' is no key that can vary"}};
  for (const auto& [lines, message] : refusals) {
    const ToolResult run = Run(lines);
    EXPECT_EQ(run.status, 2) << lines;
    EXPECT_THAT(run.err, HasSubstr(message));
  }
  EXPECT_EQ(At("/cases/0/days"), 100);
}

}  // namespace
}  // namespace tpuvp
