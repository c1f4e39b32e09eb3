#include <gtest/gtest.h>

#include <boost/json/parse.hpp>

#include "tests/harness/files.h"
#include "tests/harness/process.h"

namespace tpuvp {
namespace {

// The scenario must pass.
int64_t CyclesOf(const std::string& scenario, std::vector<std::string> options = {}) {
  const ScratchFolder out;
  options.insert(options.begin(),
                 {"run", SourceFolder() / "scenarios" / scenario, "--out", out.path()});
  const ToolResult run = RunTpuvp(options);
  EXPECT_EQ(run.status, 0) << scenario << ": " << run.err;
  return boost::json::parse(ContentsOf(out.path() / "report.json")).at("cycles").as_int64();
}

TEST(AssemblyExamples, TakeTheSameCyclesWithoutValues) {
  for (const char* scenario : {"matmul/double_buffered.toml", "layers/int8.toml"}) {
    EXPECT_EQ(CyclesOf(scenario, {"--timing-only"}), CyclesOf(scenario)) << scenario;
  }
}

TEST(AssemblyExamples, ASecondBufferSavesAQuarterOfTheMatmulsTime) {
  EXPECT_LT(4 * CyclesOf("matmul/double_buffered.toml", {"--timing-only"}),
            3 * CyclesOf("matmul/single_buffered.toml", {"--timing-only"}));
}

TEST(AssemblyExamples, AreRightOnOtherGeometries) {
  for (const char* scenario : {"matmul/ragged.toml", "layers/int8.toml", "layers/softmax.toml"}) {
    CyclesOf(scenario, {"--chip", "v4", "--set", "mxu.rows=48", "--set", "vector.lanes=20"});
    CyclesOf(scenario, {"--chip", "v6e"});
  }
}

}  // namespace
}  // namespace tpuvp
