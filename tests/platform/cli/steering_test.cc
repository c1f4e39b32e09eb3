#include <fmt/core.h>
#include <gmock/gmock.h>

#include <boost/json/parse.hpp>

#include "tests/harness/files.h"
#include "tests/harness/process.h"

namespace tpuvp {
namespace {

using testing::HasSubstr;
using Words = std::vector<std::string>;

// Chip 0 doubles `turns` on its vector unit and sends it to the last chip, which counts it down.
constexpr char kCountedFromAfar[] = R"(
        .tpu.argument name="turns", address=HBM_BASE, type=i32, shape=[ELEMENTS]
        .text
        .globl _start
_start: csrr    t0, chip_id
        li      t1, QUEUE_DMA0
        li      t2, 1
        bnez    t0, 1f
        la      a0, fetch
        tpu.dma t1, a0
        tpu.wait zero, t2, t2
        la      a0, twice
        tpu.vector a0
        li      a0, QUEUE_VECTOR
        tpu.signal a0, t2, t2
        tpu.wait zero, t2, t2
        la      a0, send
        tpu.dma t1, a0
        tpu.wait zero, t2, t2
1:      li      a0, 3
        bne     t0, a0, 3f
        tpu.wait zero, t2, t2
        la      a0, take
        tpu.dma t1, a0
        tpu.wait zero, t2, t2
        la      a0, count
        lw      a0, 0(a0)
2:      addi    a0, a0, -1
        bgtz    a0, 2b
3:      li      a0, 0
        li      a7, 93
        ecall
        .data
        .balign 8
fetch:  .tpu.dma source=HBM_BASE, destination=VMEM_BASE, row_bytes=4, done_semaphore=1
send:   .tpu.dma source=VMEM_BASE, destination=VMEM_BASE+64, row_bytes=4, peer=4, done_semaphore=1, arrival_semaphore=1
take:   .tpu.dma source=VMEM_BASE+64, destination=count, row_bytes=4, done_semaphore=1
twice:  .tpu.vector program=add, rank=1, extent=[1], operand_count=1
        .tpu.operand address=VMEM_BASE, type=i32
add:    v.load v1, 0
        v.add v1, v1, v1
        v.store v1, 0
        v.halt
count:  .quad 0
)";

// Halves x until the sum of its product with itself is below 1.
constexpr char kUntilSmall[] =
    R"(func.func @main(%x: tensor<SIDExSIDExf32>) -> tensor<SIDExSIDExf32> {
  %r = stablehlo.while(%a = %x) : tensor<SIDExSIDExf32>
  cond {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %one = stablehlo.constant dense<1.0> : tensor<f32>
    %p = stablehlo.dot %a, %a : (tensor<SIDExSIDExf32>, tensor<SIDExSIDExf32>) -> tensor<SIDExSIDExf32>
    %s = stablehlo.reduce(%p init: %zero) applies stablehlo.add across dimensions = [0, 1] : (tensor<SIDExSIDExf32>, tensor<f32>) -> tensor<f32>
    %go = stablehlo.compare GT, %s, %one : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  } do {
    %half = stablehlo.constant dense<0.5> : tensor<SIDExSIDExf32>
    %b = stablehlo.multiply %a, %half : tensor<SIDExSIDExf32>
    stablehlo.return %b : tensor<SIDExSIDExf32>
  }
  return %r : tensor<SIDExSIDExf32>
})";

// Short rows, so that where the slice starts decides how many bursts each touches.
constexpr char kSliceAtASum[] =
    R"(func.func @main(%x: tensor<4096x1100xf32>, %at: tensor<LENGTHxi32>) -> tensor<4096x16xf32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %s = stablehlo.reduce(%at init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<LENGTHxi32>, tensor<i32>) -> tensor<i32>
  %y = stablehlo.dynamic_slice %x, %zero, %s, sizes = [4096, 16] : (tensor<4096x1100xf32>, tensor<i32>, tensor<i32>) -> tensor<4096x16xf32>
  return %y : tensor<4096x16xf32>
})";

std::string With(std::string text, const std::string& word, int number) {
  for (size_t at = text.find(word); at != std::string::npos; at = text.find(word)) {
    text.replace(at, word.size(), std::to_string(number));
  }
  return text;
}

class SteeringTest : public testing::Test {
 protected:
  ToolResult Run(const std::string& scenario, Words words) {
    words.insert(words.begin(), {"run", folder_.Write("run.toml", scenario), "--out", out_});
    return RunTpuvp(words);
  }
  boost::json::value Report(const std::string& scenario, const Words& words, int status = 0) {
    const ToolResult run = Run(scenario, words);
    EXPECT_EQ(run.status, status) << run.err;
    return boost::json::parse(ContentsOf(out_ / "report.json"));
  }
  // Which must be the same with values and without.
  int64_t Cycles(const std::string& scenario) {
    const int64_t cycles = Report(scenario, {}).at("cycles").as_int64();
    const ToolResult timed = Run(scenario, {"--timing-only"});
    EXPECT_EQ(timed.status, 0) << timed.err;
    EXPECT_THAT(timed.out, testing::Not(HasSubstr("taken as 0")));
    EXPECT_EQ(boost::json::parse(ContentsOf(out_ / "report.json")).at("cycles"), cycles);
    return cycles;
  }
  static std::string Counted(int turns) {
    return fmt::format(
        "program = 'p.s'\nchip = 'v5e'\ntopology = '2x2'\nset.scalar.taken_branch_cycles = 2\n"
        "inputs.turns = {}",
        turns);
  }

  const ScratchFolder folder_;
  const std::filesystem::path out_ = folder_.path() / "out";
};

TEST_F(SteeringTest, ACountStaysLiveThroughTheVectorUnitAndAcrossChips) {
  folder_.Write("p.s", With(kCountedFromAfar, "ELEMENTS", 1));
  // A turn is an addi and a taken branch.
  EXPECT_EQ(Cycles(Counted(1100)) - Cycles(Counted(100)), 2 * 1000 * 3);
}

TEST_F(SteeringTest, FirmwareThatReadsBulkDataIsRefusedUnlessItDeclaresWhatSteers) {
  const std::string bulk = With(kCountedFromAfar, "ELEMENTS", 1 << 19);
  folder_.Write("p.s", bulk);
  const ToolResult refused = Run(Counted(100), {"--timing-only"});
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("p.s:27: chip 3"));
  EXPECT_THAT(refused.err, HasSubstr("cannot run with --timing-only"));

  folder_.Write("p.s", bulk + ".tpu.steering ranges=[[HBM_BASE, 1 << 21], [VMEM_BASE, 128]]");
  EXPECT_EQ(Cycles(Counted(1100)) - Cycles(Counted(100)), 2 * 1000 * 3);
}

TEST_F(SteeringTest, ACompiledLoopRunsOnSmallTensorsAndIsRefusedOnLargeOnes) {
  folder_.Write("m.mlir", With(kUntilSmall, "SIDE", 16));
  const std::string scenario = "program = 'm.mlir'\nchip = 'v5p'\ninputs.arg0 = ";
  // 7 turns and 17.
  EXPECT_GT(Cycles(scenario + "1536"), Cycles(scenario + "1.5") * 3 / 2);

  folder_.Write("m.mlir", With(kUntilSmall, "SIDE", 4096));
  const ToolResult refused = Run(scenario + "1", {"--timing-only"});
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("steers a loop or a branch"));
}

TEST_F(SteeringTest, ASliceStartsWhereItsIndexSaysOrTheRunSaysThatItDoesNot) {
  folder_.Write("m.mlir", With(kSliceAtASum, "LENGTH", 3));
  const std::string scenario = "program = 'm.mlir'\nchip = 'v5e'\ninputs.1 = ";
  EXPECT_NE(Cycles(scenario + "1"), Cycles(scenario + "0"));

  folder_.Write("m.mlir", With(kSliceAtASum, "LENGTH", 1 << 23));
  EXPECT_THAT(Run(scenario + "1", {"--timing-only"}).out,
              HasSubstr("indices that depend on bulk data were all taken as 0"));
}

TEST_F(SteeringTest, AFailedRunsCountersDoNotDependOnTheQuantum) {
  folder_.Write("p.s", R"(
        .globl _start
_start: li      t0, 1000
1:      addi    t0, t0, -1
        bnez    t0, 1b
        li      t1, QUEUE_DMA0
        la      a0, bad
        li      t2, 1
        tpu.dma t1, a0
2:      tpu.signal zero, t2, t2
        j       2b
        .data
        .balign 8
bad:    .tpu.dma source=0xdead00000000, destination=VMEM_BASE, row_bytes=64
)");
  const std::string scenario = "program = 'p.s'\nchip = 'v5p'\nset.scalar.command_cycles = 2";
  const boost::json::value report = Report(scenario, {}, 1);
  EXPECT_EQ(Report(scenario, {"--quantum=1"}, 1), report);
  EXPECT_EQ(Report(scenario, {"--quantum=700"}, 1), report);
  // The copy fails in the cycle after its issue. `la` is two instructions.
  EXPECT_EQ(report.at_pointer("/instructions"), 2 * (1 + 2 * 1000 + 5));
}

}  // namespace
}  // namespace tpuvp
