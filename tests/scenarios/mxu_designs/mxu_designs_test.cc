#include <gmock/gmock.h>

#include <boost/json/parse.hpp>

#include "models/arch/chip/chip_loader.h"
#include "models/arch/timing/matmul_timing.h"
#include "tests/harness/files.h"
#include "tests/harness/process.h"

namespace tpuvp {
namespace {

using testing::FieldsAre;
using testing::HasSubstr;
using Words = std::vector<std::string>;

// The cycles of the three stages.
std::tuple<int64_t, int64_t, int64_t> Stages(const char* chip, const Words& settings, uint32_t m,
                                             uint32_t k, uint32_t n) {
  MatmulDescriptor matmul{};
  matmul.m = m;
  matmul.k = k;
  matmul.n = n;
  matmul.lhs_type = matmul.rhs_type = ElementType::kI8;
  const MatmulTiming timing = TimeMatmul(LoadChip(chip, settings).mxu, matmul);
  return {timing.preload_cycles, timing.array_cycles, timing.drain_cycles};
}

// v4i shifts 128 rows in 64 cycles, and fills and drains in 85.
TEST(SystolicDesign, ShiftsTheHeldMatrixWhileAnotherCommandStreams) {
  EXPECT_THAT(Stages("v4i", {"mxu.dataflow=is"}, 128, 128, 297), FieldsAre(64, 304, 85));
  EXPECT_THAT(Stages("v4i", {"mxu.dataflow=os"}, 128, 297, 128), FieldsAre(0, 304, 85));
  EXPECT_THAT(Stages("v4i", {"mxu.dataflow=os"}, 128, 8, 128), FieldsAre(0, 64, 85));
}

// 320 of k are 10 steps. Each takes 32 cycles to write, and 8 for each row that a core owns.
TEST(CimDesign, TakesTheLongerOfComputingAndWritingWeights) {
  EXPECT_THAT(Stages("cim", {}, 128, 320, 256), FieldsAre(32, 10 * 8 * 8, 22));
  EXPECT_THAT(Stages("cim", {}, 65, 289, 1), FieldsAre(32, 10 * 5 * 8, 22));
  EXPECT_THAT(Stages("cim", {}, 1, 320, 256), FieldsAre(32, 10 * 32, 22));
  EXPECT_THAT(Stages("cim", {"mxu.weight_double_buffering=false"}, 128, 320, 256),
              FieldsAre(0, 10 * (32 + 64) + 22, 0));
}

TEST(CimDesign, HasThePeakOfTheArrayThatItReplaces) {
  EXPECT_EQ(PeakMacsPerCycle(LoadChip("cim").mxu, ArrayFormat::kInt8), 128 * 128);
}

class MxuDesigns : public testing::Test {
 protected:
  ToolResult Run(const std::string& program, const char* chip, const Words& settings,
                 Words words = {}) const {
    words.insert(words.begin(), {"run", program, "--chip", chip, "--out", folder_.path() / "out"});
    for (const std::string& setting : settings) words.push_back("--set=" + setting);
    return RunTpuvp(words);
  }

  double Reported(const char* pointer) const {
    return boost::json::parse(ContentsOf(folder_.path() / "out/report.json"))
        .at_pointer(pointer)
        .to_number<double>();
  }

  static std::string Scenario(const char* name) { return SourceFolder() / "scenarios" / name; }

  const ScratchFolder folder_;
  const std::string gemm_ = folder_.Write("gemm.csv", "Layer,M,N,K\nfc,100,70,50\n");
};

TEST_F(MxuDesigns, EachDataflowTakesScaleSimsCycles) {
  const std::pair<std::string, int> cycles[] = {{"ws", 7 * 3 * (2 * 8 + 24 + 100 - 2)},
                                                {"os", 13 * 3 * (8 + 24 + 50 - 2)},
                                                {"is", 7 * 5 * (2 * 8 + 24 + 70 - 2)}};
  for (const auto& [dataflow, expected] : cycles) {
    ASSERT_EQ(
        Run(gemm_, "scalesim", {"mxu.rows=8", "mxu.cols=24", "mxu.dataflow=" + dataflow}).status,
        0);
    EXPECT_EQ(Reported("/layers/0/mxu_cycles"), expected) << dataflow;
  }
}

TEST_F(MxuDesigns, TheReportPricesTheChosenDesign) {
  ASSERT_EQ(Run(gemm_, "v4", {"mxu.cell_area_um2=500"}).status, 0);
  EXPECT_DOUBLE_EQ(Reported("/mxu_area_mm2"), 8 * 128 * 128 * 500e-6);

  ASSERT_EQ(Run(gemm_, "cim",
                {"mxu.count=1", "mxu.cim_bit_area_um2=2", "energy.bf16_mac_pj=4",
                 "energy.cim_mac_scale=0.25", "energy.idle_cell_pj=0", "energy.cim_write_byte_pj=3",
                 "energy.static_cim_bit_uw=1"})
                .status,
            0);
  const double bits = 16 * 8 * 128 * 256;
  EXPECT_DOUBLE_EQ(Reported("/mxu_area_mm2"), bits * 2e-6);
  EXPECT_NEAR(Reported("/energy/by_unit_uj/mxu"), (100 + 16 * 3) * 70 * 50 * 1e-6, 1e-9);
  EXPECT_NEAR(Reported("/energy/mxu_static_uj"), bits * 1e-6 * Reported("/time_us"), 1e-9);
}

TEST_F(MxuDesigns, CKernelsRunOnAllOfThem) {
  for (const char* kernel : {"c/matmul.toml", "c/convolution.toml", "c/attention.toml"}) {
    EXPECT_EQ(Run(Scenario(kernel), "v4", {"mxu.dataflow=os", "mxu.rows=20", "mxu.cols=48"}).err,
              "");
    EXPECT_EQ(Run(Scenario(kernel), "v4", {"mxu.dataflow=is", "mxu.rows=48", "mxu.cols=72"}).err,
              "");
  }
  EXPECT_EQ(Run(Scenario("c/convolution.toml"), "cim", {}).err, "");
}

TEST_F(MxuDesigns, OneElfOfACKernelRunsOnEveryDataflow) {
  const std::string elf = folder_.path() / "convolution.elf";
  ASSERT_EQ(RunTpuvp({"asm", Scenario("c/convolution.c"), "-o", elf}).err, "");
  const std::string scenario = folder_.Write("elf.toml", R"toml(program = "convolution.elf"
      inputs = { x = { uniform = [-1, 1] }, w = { uniform = [-1, 1] } }
      expect.results.y = { reference = "conv2d(x, w, 1, 1)", rtol = 1e-4, atol = 1e-3 })toml");
  for (const std::string dataflow : {"ws", "os", "is"}) {
    EXPECT_EQ(Run(scenario, "v4", {"mxu.dataflow=" + dataflow, "mxu.rows=48", "mxu.cols=72"}).err,
              "");
  }
}

TEST_F(MxuDesigns, WhatNeedsAnotherDataflowIsRefused) {
  const auto refusal = [](const ToolResult& run) { return run.status == 2 ? run.err : ""; };
  const std::string compiled = folder_.path() / "gemm.s";
  ASSERT_EQ(RunTpuvp({"compile", gemm_, "--chip", "v4", "-o", compiled}).status, 0);
  for (const std::string& program :
       {compiled, Scenario("matmul/ragged.toml"), Scenario("layers/int8.toml")}) {
    EXPECT_THAT(refusal(Run(program, "v4", {"mxu.dataflow=is"})),
                HasSubstr("needs mxu.dataflow = ws, not is"));
  }
  EXPECT_THAT(refusal(Run(Scenario("models/attention.toml"), "v4", {"mxu.dataflow=os"},
                          {"--wavefront=mxu0", "--wave-cycles=0:"})),
              HasSubstr("weight-stationary"));
  EXPECT_THAT(refusal(Run(gemm_, "v4", {"mxu.design=cim"})), HasSubstr("mxu.dataflow must be os"));
  EXPECT_THAT(refusal(Run(gemm_, "cim", {"mxu.cim_core_rows=32"})), HasSubstr("as many again"));
}

TEST_F(MxuDesigns, BoundsOnWrongValuesDoNotFailATimingOnlyRun) {
  for (const char* name : {"approximate/network.toml", "faults/self_test.toml"}) {
    const ToolResult run =
        RunTpuvp({"run", Scenario(name), "--timing-only", "--out", folder_.path() / "out"});
    EXPECT_EQ(run.status, 0) << run.err;
    EXPECT_THAT(run.out, HasSubstr("bounds on wrong values are skipped"));
  }
}

TEST_F(MxuDesigns, AProgramCompiledForAnotherDesignIsRefused) {
  const std::string compiled = folder_.path() / "gemm.s";
  ASSERT_EQ(RunTpuvp({"compile", gemm_, "--chip", "cim", "-o", compiled}).status, 0);
  EXPECT_EQ(Run(compiled, "cim", {"mxu.cim_active_rows=16"}).status, 0);
  EXPECT_THAT(Run(compiled, "cim", {"mxu.design=systolic"}).err,
              HasSubstr("needs mxu.design = cim, not systolic"));
  EXPECT_THAT(Run(compiled, "cim", {"mxu.cim_sum_rows=2"}).err,
              HasSubstr("needs mxu.cim_sum_rows = 8, not 2"));
}

}  // namespace
}  // namespace tpuvp
