#include <fmt/core.h>
#include <gmock/gmock.h>

#include <boost/json/parse.hpp>
#include <cmath>

#include "platform/run/tensors/npy.h"
#include "tests/harness/files.h"
#include "tests/harness/process.h"

namespace tpuvp {
namespace {

using testing::HasSubstr;

// y = a b, of 3 x 4 by 4 x 5 bytes, after BEFORE; then it idles. Its status is the last verdict.
constexpr char kProduct[] = R"(
        .tpu.argument name="a", address=a, type=i8, shape=[3, 4]
        .tpu.argument name="b", address=b, type=i8, shape=[4, 5]
        .tpu.result name="y", address=y, type=i32, shape=[3, 5]
        .section .hbm.bss
a:      .zero 12
b:      .zero 52
y:      .zero 64
        .data
        .balign 8
load:   .tpu.dma source=a, destination=VMEM_BASE, row_bytes=32
store:  .tpu.dma source=VMEM_BASE + 64, destination=y, row_bytes=60
times:  .tpu.matmul m=3, k=4, n=5, lhs=VMEM_BASE, rhs=VMEM_BASE + 12, acc=VMEM_BASE + 64, lhs_pitch=4, rhs_pitch=5, acc_pitch=20, lhs_type=i8, rhs_type=i8
test:   .tpu.selftest repair=0
repair: .tpu.selftest repair=1, row=1
wild:   .tpu.selftest repair=1, row=128
.macro do instruction, queue, descriptor
        li t0, \queue; la t1, \descriptor; \instruction t0, t1
        li t1, 1; tpu.signal t0, t1, t1; tpu.wait zero, t1, t1
.endm
        .text
        .globl _start
_start: BEFORE
        do tpu.dma, QUEUE_DMA0, load
        do tpu.matmul, QUEUE_MXU0, times
        do tpu.dma, QUEUE_DMA0, store
        li t0, 1000
1:      addi t0, t0, -1; bnez t0, 1b
        csrr a0, selftest_cells; li a7, 93; ecall
)";

// Bit 8 is in no healthy sum here.
constexpr char kCell[] = R"({kind="stuck_cell", mxu=0, row=1, col=2, bit=8, value=1})";

class Faults : public testing::Test {
 protected:
  struct Run {
    ToolResult process;
    boost::json::value report;
    std::vector<double> result;

    double At(std::string_view pointer) const {
      return report.at_pointer(pointer).to_number<double>();
    }
  };

  Run RunFile(const std::string& scenario, std::vector<std::string> options = {}) {
    const std::filesystem::path out = folder_.path() / "out";
    std::filesystem::remove_all(out);
    options.insert(options.begin(), {"run", scenario, "--out", out});
    Run run = {RunTpuvp(options)};
    if (exists(out / "report.json"))
      run.report = boost::json::parse(ContentsOf(out / "report.json"));
    if (exists(out / "result0.npy") &&
        run.report.at_pointer("/results/0/shape").as_array().size() == 2) {
      const Shape shape = {static_cast<int64_t>(run.At("/results/0/shape/0")),
                           static_cast<int64_t>(run.At("/results/0/shape/1"))};
      const Tensor result = ReadNpy(out / "result0.npy", ElementType::kF32, shape, "the result");
      for (int64_t i = 0; i < result.size(); ++i) run.result.push_back(result.At(i));
    }
    return run;
  }

  // The faults are on line 2.
  Run RunProduct(const std::string& faults, const std::vector<std::string>& options = {},
                 const std::string& before = "") {
    std::string code = kProduct;
    folder_.Write("product.s", code.replace(code.find("BEFORE"), 6, before));
    return RunFile(folder_.Write("faulty.toml", "program = 'product.s'\nfaults = [" + faults +
                                                    "]\ninputs = {a = 1, b = 2}\n"),
                   options);
  }

  Run RunLanes(const std::string& faults, const std::vector<std::string>& options = {}) {
    return RunFile(
        folder_.Write("lanes.toml", fmt::format("program = '{}'\nfaults = [{}]\ninputs.x = 0",
                                                Shipped("replay.s"), faults)),
        options);
  }

  static std::string Shipped(const std::string& name) {
    return SourceFolder() / "scenarios/faults" / name;
  }

  // The product, with `error` added to these elements.
  static std::vector<double> ProductWith(const std::vector<int>& elements, double error) {
    std::vector<double> product(15, 8);
    for (const int element : elements) product[element] += error;
    return product;
  }

  ScratchFolder folder_;
};

TEST_F(Faults, AStuckCellCorruptsJustTheSumsThatPassThroughIt) {
  EXPECT_EQ(RunProduct(kCell).result, ProductWith({2, 7, 12}, 256));
  EXPECT_EQ(RunProduct(kCell, {"--set", "mxu.dataflow=os"}).result, ProductWith({7}, 256));
  EXPECT_EQ(RunProduct(kCell, {"--set", "mxu.dataflow=is"}).result,
            ProductWith({10, 11, 12, 13, 14}, 256));
  // Sums go on through the rows past k, but no sum is in a column past n.
  EXPECT_EQ(RunProduct("{kind='stuck_cell', mxu=0, row=99, col=0, bit=3, value=0}").result,
            ProductWith({0, 5, 10}, -8));
  for (const char* harmless : {"mxu=0, col=5", "mxu=1, col=2", "mxu=0, col=2, cycle=3500"}) {
    const Run run = RunProduct(fmt::format("{{kind='stuck_cell', bit=8, value=1, {}}}", harmless));
    EXPECT_EQ(run.result, ProductWith({}, 0)) << harmless;
    EXPECT_EQ(run.At("/faults/no_effect"), 1) << harmless;
  }
}

TEST_F(Faults, ASelfTestTakesItsTimeAndTellsTheFirmware) {
  const std::string test = "do tpu.selftest, QUEUE_MXU0, test";
  const std::string two = kCell + std::string(", {kind='stuck_cell', mxu=0, row=9}");
  EXPECT_THAT(RunProduct(two, {}, test).process.err, HasSubstr("exit status 2"));
  EXPECT_THAT(RunProduct(two, {"--timing-only"}, test).process.err, HasSubstr("exit status 2"));
  const Run healthy = RunProduct("", {"--html", "--vcd", "--log-commands"}, test);
  EXPECT_EQ(healthy.process.status, 0) << healthy.process.err;
  EXPECT_NEAR(healthy.At("/cycles") - RunProduct("").At("/cycles"), 128 * 64, 20);
}

TEST_F(Faults, ARepairNeedsASpareRow) {
  const std::string repair = "do tpu.selftest, QUEUE_MXU0, repair";
  EXPECT_EQ(RunProduct(kCell, {"--set", "mxu.spare_rows=1"}, repair).result, ProductWith({}, 0));
  EXPECT_THAT(RunProduct(kCell, {}, repair).process.err, HasSubstr("no spare row is left"));
  EXPECT_THAT(RunProduct("", {}, "do tpu.selftest, QUEUE_MXU0, wild").process.err,
              HasSubstr("selftest row is 128"));
  EXPECT_THAT(RunProduct("", {}, "do tpu.selftest, QUEUE_DMA0, test").process.err,
              HasSubstr("tpu.selftest needs an MXU's queue"));
}

TEST_F(Faults, EccWorksWordByWord) {
  const auto flip = [](const char* tensor, const char* element, int cycle = 0) {
    return fmt::format("{{kind='hbm_flip', tensor='{}', element=[{}], bit=2, cycle={}}},", tensor,
                       element, cycle);
  };
  const Run apart = RunProduct(flip("a", "1, 3") + flip("a", "2, 0"));
  EXPECT_EQ(apart.result, ProductWith({}, 0));
  EXPECT_EQ(apart.At("/faults/corrected"), 2);
  const std::string together = flip("a", "0, 0") + flip("a", "1, 3");
  EXPECT_THAT(RunProduct(together).process.err, HasSubstr("uncorrectable"));
  EXPECT_THAT(RunProduct(together, {"--timing-only"}).process.err, HasSubstr("uncorrectable"));
  // a[1, 3] becomes 5.
  EXPECT_EQ(RunProduct(flip("a", "1, 3"), {"--set", "hbm.ecc=false"}).result,
            ProductWith({5, 6, 7, 8, 9}, 8));

  EXPECT_EQ(RunProduct(flip("y", "0, 0") + flip("y", "0, 1")).At("/faults/overwritten"), 2);
  EXPECT_EQ(RunProduct(flip("y", "0, 1", 4500), {"--set", "hbm.ecc=false"}).result,
            ProductWith({1}, 4));
  const Run late = RunProduct(flip("y", "0, 0", 4500) + flip("y", "0, 1", 4500));
  EXPECT_EQ(late.process.status, 1);
  EXPECT_THAT(late.process.err, HasSubstr("as the host read its results: uncorrectable"));
}

TEST_F(Faults, ALaneErrorFlipsOneBitOfOneResult) {
  const std::string error = "{kind='lane_error', cycle=5000, lane=7, sublane=3, bit=20}";
  const Run run = RunLanes(error);
  std::vector<size_t> wrong;
  for (size_t i = 0; i < run.result.size(); ++i) {
    if (run.result[i] != 200) wrong.push_back(i);
  }
  ASSERT_EQ(wrong.size(), 1);
  EXPECT_EQ(wrong[0] % (8 * 128), 3 * 128 + 7);
  EXPECT_EQ(run.result[wrong[0]], 200 + (1 << 20));
  EXPECT_THAT(
      RunLanes(error, {"--set", "vector.replay_rate=1", "--set", "vector.replay_halts=true"})
          .process.err,
      HasSubstr("replay found a wrong result of v.add in lane 7, sublane 3"));
  EXPECT_EQ(RunLanes("{kind='lane_error', cycle=10}").At("/faults/no_effect"), 1);
}

TEST_F(Faults, ReplayDetectsItsShareAndCostsNoCycles) {
  const double healthy_cycles = RunLanes("", {"--timing-only"}).At("/cycles");
  for (const double rate : {0.0, 0.02, 0.5, 1.0}) {
    const Run run = RunFile(Shipped("replay.toml"),
                            {"--timing-only", "--set", fmt::format("vector.replay_rate={}", rate)});
    const double errors = run.At("/faults/detected") + run.At("/faults/corrupted");
    EXPECT_GT(errors, 3000);
    EXPECT_NEAR(run.At("/faults/detected"), rate * errors,
                4 * std::sqrt(errors * rate * (1 - rate)));
    EXPECT_EQ(run.At("/cycles"), healthy_cycles);
  }
}

TEST_F(Faults, ATimingOnlyRunMeetsTheSameFaultsInTheSameCycles) {
  for (const char* name :
       {"lossy_link.toml", "dead_link.toml", "silent_error.toml", "replay.toml"}) {
    const Run with_values = RunFile(Shipped(name));
    const Run without = RunFile(Shipped(name), {"--timing-only"});
    EXPECT_EQ(with_values.At("/cycles"), without.At("/cycles")) << name;
    EXPECT_TRUE(with_values.report.at("faults") == without.report.at("faults")) << name;
  }
}

TEST_F(Faults, TheSeedDecidesWhatIsLeftOpen) {
  const auto with_seed = [&](int seed) {
    return RunProduct(
               fmt::format("{{kind='hbm_flip', per_million_cycles=1e4, until_cycle=1e5, seed={}}}",
                           seed))
        .report.at("faults");
  };
  EXPECT_TRUE(with_seed(1) == with_seed(1));
  EXPECT_FALSE(with_seed(1) == with_seed(2));
  EXPECT_GT(with_seed(1).at("after_the_end").to_number<int>(), 800);
}

TEST_F(Faults, ImpossibleOnesAreRefusedWithTheirLine) {
  const std::pair<const char*, const char*> cases[] = {
      {"{row=1}", "faults.kind is missing"},
      {"{kind='gremlin'}", "faults.kind must be stuck_cell, lane_error"},
      {"{kind='stuck_cell', rows=1}", "did you mean 'row'"},
      {"{kind='stuck_cell', row=128}", "from 0 to 127: mxu.rows is 128"},
      {"{kind='lane_error', chip=1}", "the number of chips is 1"},
      {"{kind='lane_error', lane=-1}", "faults.lane must be a whole number"},
      {"{kind='lane_error', lane=128, per_million_cycles=1e-9, until_cycle=1}", "vector.lanes"},
      {"{kind='lane_error', per_million_cycles=1}", "faults.until_cycle is missing"},
      {"{kind='lane_error', per_million_cycles=1, cycle=5, until_cycle=5}", "must be after 5"},
      {"{kind='lane_error', per_million_cycles=1e6, until_cycle=1e15}", "at most 100000 faults"},
      {"{kind='hbm_flip', address=4096}", "HBM is from 0x10000000000"},
      {"{kind='hbm_flip', tensor='weights'}", "no tensor 'weights'"},
      {"{kind='hbm_flip', tensor='a', element=[3, 0]}", "part of 'a' is [3, 4]"},
      {"{kind='hbm_flip', tensor='a', element=[0]}", "part of 'a' is [3, 4]"},
      {"{kind='hbm_flip', tensor='a', bit=8}", "from 0 to 7"},
      {"{kind='dead_link', link='up'}", "faults.link must be x_plus"},
      {"{kind='dead_link', chip=0, link='x_plus'}", "chip 0 has no link x_plus"},
      {"{kind='lossy_link', loss=1}", "faults.loss must be a number from 0 to 0.9"},
  };
  for (const auto& [fault, cause] : cases) {
    const ToolResult process = RunProduct(fault).process;
    EXPECT_EQ(process.status, 2) << fault;
    EXPECT_THAT(process.err, HasSubstr("faulty.toml:2: ")) << fault;
    EXPECT_THAT(process.err, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace tpuvp
