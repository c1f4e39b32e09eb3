#include <fmt/core.h>

#include "tests/platform/analysis/profile/profiled_run.h"

namespace tpuvp {
namespace {

namespace json = boost::json;
using testing::ContainsRegex;
using testing::HasSubstr;

class Causes : public ProfiledRun {
 protected:
  std::string Matmul(int m, int k, int n) const {
    return folder_.Write("m.mlir", fmt::format(R"(module {{
  func.func public @main(%x: tensor<{0}x{1}xbf16>, %w: tensor<{1}x{2}xbf16>) -> tensor<{0}x{2}xbf16> {{
    %34 = stablehlo.dot %x, %w : (tensor<{0}x{1}xbf16>, tensor<{1}x{2}xbf16>) -> tensor<{0}x{2}xbf16>
    return %34 : tensor<{0}x{2}xbf16>
  }}
}})",
                                               m, k, n));
  }

  // Two operations with 4 MiB between them, which they use in different orders.
  std::string TwoMatmuls() const {
    return folder_.Write("m.mlir", R"(module {
  func.func public @main(%x: tensor<1024x1024xf32>) -> tensor<1024x1024xf32> {
    %h = stablehlo.dot %x, %x : (tensor<1024x1024xf32>, tensor<1024x1024xf32>) -> tensor<1024x1024xf32>
    %y = stablehlo.dot %h, %h : (tensor<1024x1024xf32>, tensor<1024x1024xf32>) -> tensor<1024x1024xf32>
    return %y : tensor<1024x1024xf32>
  }
})");
  }

  double SumOver(const char* list, const char* field) const {
    double sum = 0;
    for (const json::value& item : report_.at(list).as_array()) {
      sum += item.at(field).to_number<double>();
    }
    return sum;
  }
};

TEST_F(Causes, ACollectiveCostsItsExposedTimeOnATwoCoreChip) {
  Simulate({Shipped("transformers/decode.toml"), "--chip", "v5p", "--critical-path"});
  double own_us = 0;
  double critical_us = 0;
  for (const json::value& region : report_.at("regions").as_array()) {
    if (region.at("sent_bytes") == 0) continue;
    own_us += region.at("own_time_us").to_number<double>();
    for (const auto& [unit, cycles] : region.at("critical_cycles").as_object()) {
      critical_us += cycles.to_number<double>() / RealAt("/chip/core/clock_mhz");
    }
  }
  EXPECT_DOUBLE_EQ(own_us, SumOver("collectives", "exposed_time_us"));
  // The critical path is found in another way.
  EXPECT_NEAR(own_us, critical_us, 0.1 * critical_us);
  for (const json::value& collective : report_.at("collectives").as_array()) {
    EXPECT_GE(collective.at("hidden_time_us").to_number<double>(), 0);
    EXPECT_LT(collective.at("hidden_time_us").to_number<double>(), own_us);
  }
  Simulate({Shipped("transformers/decode.toml"), "--chip", "v5p", "--set", "ici.hop_ns=5000"});
  EXPECT_EQ(report_.at_pointer("/losses/0/cause"), "exposed_collectives");
  EXPECT_DOUBLE_EQ(RealAt("/losses/0/time_us"), SumOver("collectives", "exposed_time_us"));
}

TEST_F(Causes, NoOperationOfAPipelinePassesAPeak) {
  Simulate({Shipped("cim/dit_block.mlir"), "--set", "compiler.schedule=best"});
  // v5e does 393 Top/s in int8.
  constexpr double kPeakMacsPerUs = 2 * 4 * 128 * 128 * 1500.0;
  for (const json::value& region : report_.at("regions").as_array()) {
    const double working_us = region.at("working_time_us").to_number<double>();
    EXPECT_LE(region.at("mxu_macs").to_number<double>(), kPeakMacsPerUs * working_us * (1 + 1e-9));
    EXPECT_LE(region.at("bound_time_us").to_number<double>(), working_us * (1 + 1e-9));
    for (const auto& [resource, share] : region.at("utilisation").as_object()) {
      EXPECT_LE(share.to_number<double>(), 1) << resource;
    }
  }
  EXPECT_LE(SumOver("regions", "own_time_us"), RealAt("/time_us"));
}

TEST_F(Causes, HiddenWorkCostsNothingAndKeepsItsRate) {
  Simulate({folder_.Write("p.s", std::string(R"(
  .data
  .balign 8
copy1: .tpu.dma source=VMEM_BASE, destination=VMEM_BASE + (1 << 25), row_bytes=1 << 25, done_semaphore=1
copy2: .tpu.dma source=HBM_BASE, destination=VMEM_BASE + (1 << 26), row_bytes=1 << 20, done_semaphore=1
  .text
_start:
  .irp n, 1, 2
  csrwi region, \n
  li t0, QUEUE_DMA0 + \n
  la t2, copy\n
  tpu.dma t0, t2
  .endr
  li t0, 1
  li t1, 2
  tpu.wait zero, t0, t1
)") + kExit)});
  EXPECT_EQ(RealAt("/regions/1/own_time_us"), 0);
  EXPECT_NEAR(RealAt("/regions/1/bound_time_us"), (1 << 20) / 819e3, 1e-9);
  EXPECT_NEAR(RealAt("/regions/1/utilisation/hbm"), 0.9, 0.1);
}

TEST_F(Causes, GivesBytesAndTimeBesideWhatIsNeeded) {
  Simulate({Matmul(1024, 2048, 1024), "--set", "vmem.size_kib=1024"});
  constexpr int64_t kTensorBytes = 2 * (2 * 1024 * 2048 + 1024 * 1024);
  EXPECT_EQ(At("/regions/0/needed_hbm_bytes"), kTensorBytes);
  EXPECT_GT(At("/regions/0/hbm_bytes"), 2 * kTensorBytes);
  EXPECT_EQ(At("/regions/0/spilled_hbm_bytes"), 0);
  EXPECT_NEAR(RealAt("/regions/0/bound_time_us"), 1024 * 2048 * 1024.0 / (4 * 128 * 128) / 1500,
              1e-6);
  EXPECT_EQ(At("/memories/hbm/peak_bytes"), kTensorBytes);
  EXPECT_EQ(report_.at_pointer("/memories/hbm/holders/2/kind"), "results");
  EXPECT_EQ(At("/memories/hbm/holders/2/bytes"), 2 << 20);
  EXPECT_EQ(report_.at_pointer("/memories/vmem/holders/0/kind"), "tiles");
  EXPECT_LE(At("/memories/vmem/peak_bytes"), 1 << 20);
}

TEST_F(Causes, NamesTheLargestLoss) {
  const auto largest_with = [this](const std::vector<std::string>& words) {
    Simulate(words);
    EXPECT_LE(SumOver("losses", "time_us"), RealAt("/time_us"));
    return report_.at_pointer("/losses/0/cause");
  };
  EXPECT_EQ(largest_with({Matmul(2048, 16, 16), "--set", "mxu.bf16_rows_per_cycle=0.01"}),
            "padding");
  EXPECT_EQ(largest_with({Matmul(128, 128, 128), "--set", "dma.start_cycles=50000"}),
            "serial_wait");
  EXPECT_EQ(largest_with({Matmul(1024, 2048, 1024), "--set", "vmem.size_kib=1024", "--set",
                          "hbm.bandwidth_gb_s=50"}),
            "rereads");
  EXPECT_EQ(largest_with({Matmul(128, 128, 128), "--set", "core.launch_ns=50000"}), "outside");

  Simulate({TwoMatmuls(), "--set", "vmem.size_kib=2048", "--set", "hbm.bandwidth_gb_s=50"});
  // It is written once and read once.
  EXPECT_EQ(SumOver("regions", "spilled_hbm_bytes"), 2 * (4 << 20));
  EXPECT_EQ(report_.at_pointer("/losses/1/cause"), "spill");
}

TEST_F(Causes, ScalarCodeIsChargedToItsOwnRegionAndIsNoWait) {
  // Each region has 20 x 2,000 instructions. The long copy hides the short one, and has ended
  // before the next is issued.
  Simulate({folder_.Write("p.s", std::string(R"(
  .tpu.region id=1, name="long"
  .tpu.region id=2, name="short"
  .data
  .balign 8
copy1: .tpu.dma source=HBM_BASE, destination=VMEM_BASE, row_bytes=1 << 20
copy2: .tpu.dma source=HBM_BASE, destination=VMEM_BASE + (1 << 20), row_bytes=64
  .text
_start:
  li t0, QUEUE_DMA0
  li s0, 20
1:
  .irp n, 1, 2
  csrwi region, \n
  .rept 2000
  nop
  .endr
  la t2, copy\n
  tpu.dma t0, t2
  .endr
  addi s0, s0, -1
  beqz s0, 2f
  j 1b
2:
)") + kExit),
            "--no-checks"});
  for (const std::string region : {"/regions/0", "/regions/1"}) {
    EXPECT_NEAR(RealAt(region + "/own_cycles"), 40'000, 2500) << region;
  }
  EXPECT_EQ(report_.at_pointer("/regions/1/bound"), "scalar");
  EXPECT_EQ(report_.at_pointer("/losses/0/cause"), "scalar_code");
  // All but the time of 20 MiB at some 800 GB/s.
  EXPECT_NEAR(RealAt("/losses/0/time_us"), 80'000 / 1500.0 - 26, 3);
}

TEST_F(Causes, TheSummarysRateIsOneChips) {
  const std::string summary = Try({Shipped("network/data_parallel.toml")}).out;
  report_ = json::parse(ContentsOf(out() / "report.json"));
  ASSERT_EQ(At("/topology/chips"), 4);
  const double tops = 2e-6 * RealAt("/mxu_macs") / RealAt("/time_us") / 4;
  EXPECT_THAT(summary, HasSubstr(fmt::format(" {:.4g} Tops/s of useful work a chip", tops)));
}

// Three million cycles need windows of 4,096 to have at most 1,024 of them.
TEST_F(Causes, PowerHasFewWindowsInALongRunWithoutCommands) {
  const std::string loop = "_start: li t0, 1000000\n1: addi t0, t0, -1\nbnez t0, 1b\n";
  Simulate({folder_.Write("p.s", loop + kExit), "--set", "core.clock_mhz=1000"});
  EXPECT_DOUBLE_EQ(RealAt("/energy/peak_window_us"), 4.096);
}

TEST_F(Causes, HandWrittenFirmwareHasThePagesThatItTouched) {
  Simulate({folder_.Write("p.s", std::string(R"(
  .tpu.region id=1, name="load"
  .tpu.region id=2, name="unused"
  .data
  .balign 8
copy: .tpu.dma source=HBM_BASE, destination=VMEM_BASE + 8192, row_bytes=5000, done_semaphore=1
  .text
_start:
  li t0, QUEUE_DMA0
  li t1, 1
  csrwi region, 1
  la t2, copy
  tpu.dma t0, t2
  tpu.wait zero, t1, t1
)") + kExit)});
  EXPECT_EQ(At("/memories/vmem/peak_bytes"), 2 * 4096);
  EXPECT_EQ(report_.at_pointer("/memories/vmem/holders/0/name"), "load");
  EXPECT_EQ(report_.at_pointer("/regions/1/bound"), "none");
}

TEST_F(Causes, AdviceIsWhatTheChangedRunTakes) {
  const std::string model = Matmul(8, 2048, 2048);
  const ToolResult advised = Try({model, "--advise", "--set", "hbm.bandwidth_gb_s=100"});
  EXPECT_THAT(advised.out, ContainsRegex("advice .* 1\\.9[0-9]x with twice the HBM bandwidth\n"));
  EXPECT_THAT(advised.out, HasSubstr("%34 dot bf16[8, 2048], bf16[2048, 2048] -> bf16[8, 2048]"));
  const json::value advice = json::parse(ContentsOf(out() / "report.json")).at("advice");
  EXPECT_EQ(advice.as_array().size(), 5U);
  Simulate({model, "--set", "hbm.bandwidth_gb_s=200"});
  EXPECT_DOUBLE_EQ(advice.at(0).at("time_us").to_number<double>(), RealAt("/time_us"));

  Simulate({model, "--advise", "--set", "vmem.size_kib=1048576"});
  EXPECT_THAT(report_.at_pointer("/advice/4/error").as_string().c_str(),
              HasSubstr("vmem.size_kib"));
}

TEST_F(Causes, AFailureCitesTheModelAndNotItsAssembly) {
  const std::string model = Matmul(1024, 1024, 1024);
  for (const char* cycles : {"100", "3000"}) {
    EXPECT_THAT(Try({model, "--max-cycles", cycles}).err, ContainsRegex("m\\.mlir(:3)?: chip 0"));
  }
}

TEST_F(Causes, AFailureInALibraryCitesNoPathOfAnotherMachine) {
  const std::string program = folder_.Write("p.c", R"(#include <string.h>
volatile size_t bytes = BYTES;
int main(void) { return memset((void*)0x30000000, 1, bytes) != NULL; }
)");
  EXPECT_THAT(Try({program, "-DBYTES=64"}).err, testing::StartsWith("the C library's memset: "));
  EXPECT_THAT(Try({program, "-DBYTES=0"}).err, testing::StartsWith("the SDK's tpu_exit.h:"));
}

}  // namespace
}  // namespace tpuvp
