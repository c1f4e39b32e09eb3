// --fast against whole runs, which are the reference.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <random>

#include "tests/harness/files.h"
#include "tests/harness/process.h"

namespace tpuvp {
namespace {

namespace json = boost::json;
using testing::HasSubstr;
using Words = std::vector<std::string>;

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

std::string Source(const std::string& path) { return SourceFolder() / path; }
Words Torus(const std::string& shape) { return {"--topology", shape, "--set", "ici.wrap=always"}; }
Words Ring(const Words& defines, const std::string& shape = "2x4") {
  Words words = Words{Source("tests/platform/system/fast/ring.s")} + Torus(shape);
  for (const std::string& define : defines) words.push_back("-D" + define);
  return words;
}

struct Report {
  double At(const std::string& pointer) const {
    return fields.at_pointer(pointer).to_number<double>();
  }
  std::string TextAt(const std::string& pointer) const {
    return json::serialize(fields.at_pointer(pointer));
  }
  double SkippedShare() const { return At("/fast/skipped_cycles") / At("/cycles"); }

  ToolResult process;
  json::value fields;
};

class Fast : public testing::Test {
 protected:
  Report Run(const Words& words) const {
    const std::string out = folder_.path() / "out";
    Report report{RunTpuvp(Words{"run", "--timing-only", "--quiet", "--out", out} + words)};
    if (report.process.status < 2) report.fields = json::parse(ContentsOf(out + "/report.json"));
    return report;
  }

  // Gives the report of the fast run.
  Report Agreeing(const Words& words, double tolerance = 0.01) const {
    const Report whole = Run(words);
    const Report fast = Run(words + Words{"--fast"});
    EXPECT_EQ(fast.process.status, whole.process.status);
    EXPECT_EQ(fast.process.out, whole.process.out);
    EXPECT_EQ(fast.process.err, whole.process.err);
    EXPECT_EQ(fast.At("/macs"), whole.At("/macs"));
    for (const char* field :
         {"/cycles", "/energy_uj", "/units/mxu/busy_cycles", "/units/dma/commands",
          "/units/scalar/stalled_cycles", "/memories/hbm/read_bytes", "/links/carried_bytes",
          "/links/busy_cycles", "/energy/mean_power_w"}) {
      EXPECT_NEAR(fast.At(field), whole.At(field), tolerance * whole.At(field)) << field;
    }
    EXPECT_NEAR(fast.At("/instructions"), whole.At("/instructions"),
                0.02 * whole.At("/instructions"));
    for (size_t i = 0; i < whole.fields.at("regions").as_array().size(); ++i) {
      for (const char* field : {"own_cycles", "start_cycle", "cycles"}) {
        const std::string pointer = fmt::format("/regions/{}/{}", i, field);
        EXPECT_NEAR(fast.At(pointer), whole.At(pointer), 0.01 * whole.At("/cycles")) << pointer;
      }
    }
    return fast;
  }

  ScratchFolder folder_;
};

TEST_F(Fast, FoldsAndSkipsARingOfAnySize) {
  for (unsigned seed = 0; seed < 4; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const Words defines = {fmt::format("TURNS={}", 800 + random() % 200),
                           fmt::format("ROWS={}", 1 + random() % 2000),
                           fmt::format("BYTES={}", 64 * (1 + random() % 1000))};
    const Words chip = {"--chip", seed % 2 == 0 ? "v5e" : "v4"};
    const Report fast = Agreeing(Ring(defines, fmt::format("2x{}", 2 + seed)) + chip, 0.002);
    EXPECT_EQ(fast.At("/fast/simulated_chips"), 1);
    EXPECT_GT(fast.SkippedShare(), 0.3);
  }
}

// The whole run has enough chips to prefetch their state.
TEST_F(Fast, FoldsAPodThatOutgrowsTheHostsCaches) {
  const Report fast = Agreeing(Ring({"TURNS=40"}, "18x16"), /*tolerance=*/1e-6);
  EXPECT_EQ(fast.At("/fast/simulated_chips"), 1);
}

TEST_F(Fast, SkipsPeriodsOfAMeshThatItCannotFold) {
  const Report fast = Agreeing(Ring({"TURNS=2000"}, "1x3") + Words{"--set", "ici.wrap=never"});
  EXPECT_EQ(fast.At("/fast/simulated_chips"), 3);
  EXPECT_GT(fast.SkippedShare(), 0.3);
  EXPECT_THAT(fast.TextAt("/fast/obstacles"), HasSubstr("cannot fold y: it does not wrap"));
}

// Only the last chip along y executes the instruction that wraps its neighbour's position.
TEST_F(Fast, PrintsWhatEachChipCounts) {
  const Report fast = Agreeing(Ring({"TURNS=901", "PRINTS"}, "2x3"));
  EXPECT_EQ(fast.process.out.size(), 6 * 2);
  EXPECT_EQ(fast.TextAt("/fast/folded_axes"), R"(["x"])");
  EXPECT_GT(fast.SkippedShare(), 0.3);
}

TEST_F(Fast, UnfoldsLinksThatRunOutOfCredit) {
  const Words through = Ring({"TURNS=4", "HOPS=3", "BYTES=0x80000"}, "1x8");
  EXPECT_THAT(
      Agreeing(through + Words{"--set", "ici.buffer_bytes=8192"}, 0).TextAt("/fast/obstacles"),
      HasSubstr("congested"));
  EXPECT_EQ(Agreeing(Ring({"TURNS=4", "HOPS=3"}, "1x8"), 1e-4).At("/fast/simulated_chips"), 1);
}

TEST_F(Fast, SkipsLoopsWithinLoops) {
  const Report fast = Agreeing(Ring({"ROUNDS=12"}, "1x2"));
  EXPECT_GE(fast.fields.at_pointer("/fast/loops").as_array().size(), 2);
  EXPECT_GT(fast.SkippedShare(), 0.7);
}

// Skipping so many turns pauses several times, and each pause rounds a sum.
TEST_F(Fast, GivesTheSameEnergyHoweverQuickTheHostIs) {
  const Words words = Ring({"ROUNDS=1000"}, "1x2") + Words{"--fast"};
  const Report first = Run(words);
  EXPECT_GT(first.SkippedShare(), 0.95);
  EXPECT_EQ(Run(words).TextAt("/energy"), first.TextAt("/energy"));
}

TEST_F(Fast, MeetsAnyTurnThatIsUnlikeTheRest) {
  std::mt19937 random(1);
  for (const char* oddity :
       {"ODD_ROWS=4000", "ODD_BYTES=0x400000", "ODD_DELAY=100000", "ODD_HOPS=2"}) {
    for (const unsigned turn : {799U, 300 + static_cast<unsigned>(random() % 400)}) {
      SCOPED_TRACE(fmt::format("{} in turn {}", oddity, turn));
      const Words defines = {"TURNS=800", "ROWS=8", oddity, fmt::format("ODD_TURN={}", turn)};
      EXPECT_GT(Agreeing(Ring(defines, "1x4"), 1e-4).SkippedShare(), 0.1);
    }
  }
}

TEST_F(Fast, UnfoldsForOneOddChip) {
  std::mt19937 random(2);
  for (const char* oddity : {"ODD_ROWS=4000", "ODD_BYTES=0x40000", "ODD_DELAY=4000"}) {
    SCOPED_TRACE(oddity);
    const Report fast =
        Agreeing(Ring({"TURNS=50", oddity, fmt::format("ODD_CHIP={}", random() % 8)}));
    EXPECT_EQ(fast.At("/fast/simulated_chips"), 8);
    EXPECT_THAT(fast.TextAt("/fast/obstacles"), HasSubstr("the chips differ"));
  }
}

TEST_F(Fast, FoldsAChipThatDiffersOnlyInWhereItsDataLies) {
  const Report fast = Agreeing(Ring({"TURNS=50", "ODD_CHIP=5", "ODD_OFFSET_MIB=100"}), 1e-3);
  EXPECT_EQ(fast.At("/fast/simulated_chips"), 1);
}

TEST_F(Fast, FailsWhereTheWholeRunDoes) {
  for (const char* place : {"ODD_CHIP=6", "ODD_TURN=700"}) {
    const Report fast = Agreeing(Ring({"TURNS=800", place, "ODD_OFFSET_MIB=20000"}), 0);
    EXPECT_THAT(fast.process.err, HasSubstr("out of range of HBM"));
  }
  const Report stuck = Agreeing(Ring({"TURNS=50", "ODD_CHIP=1", "ODD_HOPS=2"}), 0);
  EXPECT_EQ(stuck.TextAt("/failure/kind"), "\"deadlock\"");
  const Report limited =
      Agreeing(Ring({"TURNS=2000"}, "1x2") + Words{"--max-cycles", "2000000"}, 0);
  EXPECT_EQ(limited.TextAt("/failure/kind"), "\"cycle_limit\"");
}

TEST_F(Fast, RunsEverythingOverOneSlowLink) {
  const std::string scenario = folder_.Write(
      "slow.toml", fmt::format("format = 1\nprogram = '{}'\n[[faults]]\nkind = 'slow_link'\n"
                               "chip = 5\nlink = 'y_plus'\nspeed = 0.1\n",
                               Source("tests/platform/system/fast/ring.s")));
  const Report fast = Agreeing(Words{scenario} + Torus("2x4"), 0);
  EXPECT_GT(fast.At("/cycles"), 1.2 * Run(Ring({})).At("/cycles"));
  EXPECT_THAT(fast.TextAt("/fast/obstacles"), HasSubstr("faults are injected"));
}

TEST_F(Fast, NeverTrustsALengthThatAChipLoads) {
  const std::string program = folder_.Write("steered.s", R"(
        .tpu.torus shape=[1, 4], mesh=[4]
        .tpu.argument name="turns", address=HBM_BASE, type=i32, shape=[4], sharding=[[0]]
        .text
        .globl _start
_start: li      t1, QUEUE_DMA0
        li      t2, 1
        la      a0, take
        tpu.dma t1, a0
        tpu.wait zero, t2, t2
        la      a0, count
        lw      a0, 0(a0)
        slli    a0, a0, 12
1:      addi    a0, a0, -1
        bgtz    a0, 1b
        li      a0, 0
        li      a7, 93
        ecall
        .data
        .balign 8
take:   .tpu.dma source=HBM_BASE, destination=count, row_bytes=4, done_semaphore=1
count:  .word   0
)");
  const Report fast = Agreeing(Words{program} + Torus("1x4"), 0);
  EXPECT_THAT(fast.TextAt("/fast/obstacles"), HasSubstr("tensor data steers"));
}

TEST_F(Fast, FoldsTheAxisThatAPipelineLeavesAlike) {
  const std::string config = folder_.Write("config.json", R"({"num_hidden_layers": 24,
      "hidden_size": 256, "intermediate_size": 1024, "num_attention_heads": 4, "vocab_size": 1024})");
  const Words step = {config, "-Dphase=train", "-Dtokens=32", "-Dbatch=4", "-Dfsdp=2"};
  const Report piped = Agreeing(step + Words{"-Dpipeline=2", "-Dmicrobatch=1"} + Torus("2x2"));
  EXPECT_EQ(piped.At("/fast/simulated_chips"), 2);
  const Report layered = Agreeing(step + Torus("1x2"));
  EXPECT_EQ(layered.At("/fast/simulated_chips"), 1);
  EXPECT_GT(layered.SkippedShare(), 0.2);
}

TEST_F(Fast, ServesASweep) {
  const std::filesystem::path out = folder_.path() / "sweep";
  const Words sweep = Words{"sweep", "--fast", "--out", out} + Ring({"ROWS=64,512"});
  ASSERT_EQ(RunTpuvp(sweep).status, 0);
  const int64_t cycles = Run(Ring({"ROWS=512"})).At("/cycles");
  EXPECT_THAT(ContentsOf(out / "sweep.csv"), HasSubstr(std::to_string(cycles)));
  EXPECT_THAT(RunTpuvp(sweep + Words{"--values"}).err, HasSubstr("needs --timing-only"));
}

TEST_F(Fast, RefusesWhatNeedsEveryCommand) {
  for (const char* option : {"--vcd", "--checks", "--html", "--log-commands"}) {
    const ToolResult run = Run(Ring({}) + Words{"--fast", option}).process;
    EXPECT_EQ(run.status, 2) << option;
    EXPECT_THAT(run.err, HasSubstr("--fast"));
  }
  EXPECT_THAT(RunTpuvp(Words{"run", "--fast"} + Ring({})).err, HasSubstr("needs --timing-only"));
}

}  // namespace
}  // namespace tpuvp
