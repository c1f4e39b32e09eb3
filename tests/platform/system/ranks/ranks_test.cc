#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>

#include "tests/harness/files.h"
#include "tests/harness/process.h"

namespace tpuvp {
namespace {

using testing::HasSubstr;
using testing::StartsWith;
using Words = std::vector<std::string>;

// Chip 3 prints a line and then does what ACTION says, while the others count for a while.
constexpr char kLastChipActs[] = R"(
        .text
        .globl _start
_start: csrr    t0, chip_id
        li      t1, 3
        bne     t0, t1, 1f
        li      a0, 1
        la      a1, line
        li      a2, 6
        li      a7, 64
        ecall
        ACTION
1:      li      t0, 5000
2:      addi    t0, t0, -1
        bnez    t0, 2b
        li      a0, 0
        li      a7, 93
        ecall
        .data
line:   .ascii  "hello\n"
)";

// Chips 0 and 3 both write the same bytes of chip 1.
constexpr char kRace[] = R"(
        .text
        .globl _start
_start: csrr    t0, chip_id
        beqz    t0, 1f
        addi    t0, t0, -3
        bnez    t0, 2f
1:      li      t0, QUEUE_DMA0
        la      t1, copy
        tpu.dma t0, t1
        li      t0, 1
        tpu.wait zero, t0, t0
2:      li      a0, 0
        li      a7, 93
        ecall
        .data
        .balign 8
copy:   .tpu.dma source=VMEM_BASE, destination=VMEM_BASE, row_bytes=512, peer=2, done_semaphore=1
)";

class RanksTest : public testing::Test {
 protected:
  struct Result {
    ToolResult process;
    std::map<std::string, std::string> files;
  };

  static Words Mpirun(int ranks) {
    Words command = {"mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"};
    command.insert(command.end(), {"--mca", "btl", "self,vader"});
    command.insert(command.end(), {"--mca", "oob_tcp_if_include", "lo"});
    // Open MPI leaks at its exit, in plug-ins that are gone before a suppression could name them.
    command.insert(command.end(), {"-x", "LSAN_OPTIONS=detect_leaks=0"});
    command.insert(command.end(), {"-np", std::to_string(ranks), BuildFolder() / "tpuvp"});
    return command;
  }
  static std::string Shipped(const std::string& name) {
    return SourceFolder() / "scenarios" / name;
  }

  Result RunOn(int ranks, const Words& arguments) {
    const std::filesystem::path out = folder_.path() / "out";
    std::filesystem::remove_all(out);
    std::filesystem::create_directory(out);
    Words command = ranks == 1 ? Words{BuildFolder() / "tpuvp"} : Mpirun(ranks);
    command.insert(command.end(), {"run", "--out", out});
    command.insert(command.end(), arguments.begin(), arguments.end());
    Result result{RunTool(command)};
    for (const auto& file : std::filesystem::directory_iterator(out)) {
      result.files[file.path().filename()] = ContentsOf(file.path());
    }
    result.files.erase(".tpuvp-files");
    return result;
  }

  void ExpectTheSame(int ranks, const Words& arguments, size_t file_count) {
    const Result alone = RunOn(1, arguments);
    Result split = RunOn(ranks, arguments);
    ASSERT_EQ(alone.process.status, 0) << alone.process.err;
    ASSERT_EQ(split.process.status, 0) << split.process.err;
    EXPECT_EQ(split.process.out, alone.process.out);
    EXPECT_EQ(alone.files.size(), file_count);
    EXPECT_EQ(split.files.size(), file_count);
    for (const auto& [name, bytes] : alone.files) EXPECT_TRUE(split.files[name] == bytes) << name;
  }

  void ExpectTheSameFailure(Words arguments, const std::string& cause) {
    arguments.insert(arguments.end(), {"--topology", "2x2", "--quiet"});
    const ToolResult alone = RunOn(1, arguments).process;
    const ToolResult split = RunOn(2, arguments).process;
    EXPECT_THAT(alone.err, HasSubstr(cause));
    EXPECT_EQ(split.status, 1);
    EXPECT_EQ(split.out, alone.out);
    // mpirun adds its own words.
    EXPECT_THAT(split.err, StartsWith(alone.err));
  }

  std::string LastChipDoes(const std::string& action) {
    std::string text = kLastChipActs;
    return folder_.Write("acts.s", text.replace(text.find("ACTION"), 6, action));
  }

  ScratchFolder folder_;
};

TEST_F(RanksTest, EveryFileOfAWatchedRunIsTheSame) {
  ExpectTheSame(3,
                {Shipped("network/tensor_parallel.toml"), "--vcd", "--html", "--timeline-chips",
                 "7", "--log-commands"},
                8);
}

TEST_F(RanksTest, WhatSteersATimingOnlyRunCrossesRanks) {
  // Each chip slices at the sum of all chips' indices.
  folder_.Write("m.mlir", R"(module attributes {mhlo.num_partitions = 4 : i32} {
sdy.mesh @mesh = <["x"=4]>
func.func @main(%x: tensor<512x1104xf32>, %at: tensor<i32>) -> tensor<512x16xf32> {
  %r = sdy.manual_computation(%x, %at) in_shardings=[<@mesh, [{}, {}]>, <@mesh, []>] out_shardings=[<@mesh, [{}, {}]>] manual_axes={"x"} (%v: tensor<512x1104xf32>, %i: tensor<i32>) {
    %s = "stablehlo.all_reduce"(%i) <{channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, replica_groups = dense<[[0, 1, 2, 3]]> : tensor<1x4xi64>, use_global_device_ids}> ({
    ^bb0(%a: tensor<i32>, %b: tensor<i32>):
      %c = stablehlo.add %a, %b : tensor<i32>
      stablehlo.return %c : tensor<i32>
    }) : (tensor<i32>) -> tensor<i32>
    %y = stablehlo.dynamic_slice %v, %s, %s, sizes = [512, 16] : (tensor<512x1104xf32>, tensor<i32>, tensor<i32>) -> tensor<512x16xf32>
    sdy.return %y : tensor<512x16xf32>
  } : (tensor<512x1104xf32>, tensor<i32>) -> tensor<512x16xf32>
  return %r : tensor<512x16xf32>
}})");
  const std::string scenario =
      folder_.Write("s.toml", "program = 'm.mlir'\ntopology = '2x2'\ninputs.arg1 = 3");
  const auto time_line = [](const Result& result) {
    const std::string& summary = result.process.out;
    EXPECT_THAT(summary, testing::Not(HasSubstr("taken as 0")));
    const size_t first = summary.find("  time");
    return summary.substr(first, summary.find('\n', first) - first);
  };
  EXPECT_EQ(time_line(RunOn(2, {scenario, "--timing-only"})), time_line(RunOn(1, {scenario})));
}

TEST_F(RanksTest, FaultsAndTheirEffectsAreTheSame) {
  // The first link, which dies in mid-run, is one that the ranks are cut at.
  const std::string scenario =
      folder_.Write("faulty.toml", "program = '" + Shipped("network/tensor_parallel.mlir") + R"('
chip = "v5p"
topology = "2x2x2"
faults = [
  { kind = "dead_link", chip = 1, link = "x_plus", cycle = 6000 },
  { kind = "lossy_link", chip = 2, link = "x_plus", loss = 0.2 },
  { kind = "stuck_cell", chip = 6, core = 0, mxu = 0, col = 3 },
  { kind = "hbm_flip", chip = 7, tensor = "up" },
  { kind = "lane_error", per_million_cycles = 20000, until_cycle = 20000 },
]
[expect.report.faults]
rerouted.min = 1
retried.min = 1
exercised.min = 1
corrected.min = 1
)");
  ExpectTheSame(2, {scenario}, 2);
}

TEST_F(RanksTest, AChosenPartOfAWaveformIsTheSame) {
  ExpectTheSame(2,
                {Shipped("network/ring_all_reduce.toml"), "--wave-chips", "0,13", "--wave-signals",
                 "pc", "--wave-signals", "semaphores.*", "--jitter", "5"},
                6);
}

TEST_F(RanksTest, ATwistedPodWhoseChipsRunAheadIsTheSame) {
  ExpectTheSame(3,
                {Shipped("network/barrier.toml"), "--chip", "v4", "--topology", "4x4x8", "--set",
                 "ici.twisted=true", "--timing-only"},
                1);
}

TEST_F(RanksTest, AHostServesChipsOnEveryRank) {
  ExpectTheSame(2, {Shipped("executor/resident.toml"), "--topology", "2x1"}, 2);
}

TEST_F(RanksTest, SpareRanksStayIdle) {
  ExpectTheSame(3, {Shipped("network/barrier.toml"), "--topology", "1x2"}, 1);
  ExpectTheSame(2, {Shipped("network/barrier.toml"), "--topology", "1x1"}, 1);
}

TEST_F(RanksTest, AFaultOnAnotherRankEndsTheRun) {
  ExpectTheSameFailure({LastChipDoes("ld t0, -8(zero)")}, "chip 3 core 0");
}

TEST_F(RanksTest, TheCycleLimitNamesTheCoreThatStillRuns) {
  ExpectTheSameFailure({LastChipDoes("j ."), "--max-cycles", "100000"}, "chip 3 core 0");
}

TEST_F(RanksTest, ADeadlockAcrossRanksIsExplained) {
  ExpectTheSameFailure({SourceFolder() / "firmware/examples/barrier.s", "-D", "ABSENT=2"},
                       "deadlock");
}

TEST_F(RanksTest, ARaceBetweenRanksIsFound) {
  ExpectTheSameFailure({folder_.Write("race.s", kRace)}, "race on");
}

TEST_F(RanksTest, BadInputIsReportedOnce) {
  const ToolResult split = RunOn(2, {folder_.Write("bad.s", "frobnicate\n")}).process;
  EXPECT_EQ(split.status, 2);
  EXPECT_THAT(split.err, HasSubstr("bad.s:1: "));
  EXPECT_EQ(split.err.find("bad.s:1: "), split.err.rfind("bad.s:1: "));
}

TEST_F(RanksTest, OtherCommandsAreRefused) {
  Words command = Mpirun(2);
  command.emplace_back("chips");
  const ToolResult split = RunTool(command);
  EXPECT_EQ(split.status, 2);
  EXPECT_THAT(split.err, HasSubstr("only 'tpuvp run'"));
}

}  // namespace
}  // namespace tpuvp
