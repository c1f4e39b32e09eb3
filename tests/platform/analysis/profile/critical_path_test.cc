#include "tests/platform/analysis/profile/profiled_run.h"

namespace tpuvp {
namespace {

namespace json = boost::json;

// Of every number in the value, however deep.
int64_t Sum(const json::value& value) {
  if (value.is_number()) return value.as_int64();
  int64_t sum = 0;
  for (const auto& member : value.as_object()) sum += Sum(member.value());
  return sum;
}

class CriticalPath : public ProfiledRun {
 protected:
  // A cycle is 1 ns, and a copy of 6,400 bytes within VMEM takes 100 cycles after a latency of 120.
  void SimulateText(const std::string& text, std::vector<std::string> arguments = {},
                    int status = 0) {
    arguments.insert(arguments.end(),
                     {folder_.Write("program.s", text + kExit), "--critical-path"});
    for (const char* setting :
         {"core.clock_mhz=1000", "core.launch_ns=1000", "core.peer_signal_cycles=50",
          "scalar.command_cycles=1", "dma.start_cycles=100", "vmem.dma_latency_cycles=10",
          "vmem.dma_read_bytes_per_cycle=64", "vmem.dma_write_bytes_per_cycle=64"}) {
      arguments.insert(arguments.end(), {"--set", setting});
    }
    Simulate(arguments, status);
  }
  int64_t Path(const std::string& cause) const { return At("/critical_path/cycles/" + cause); }

  void ExpectItAddsUp() const {
    EXPECT_EQ(Sum(report_.at_pointer("/critical_path/cycles")), At("/cycles"));
    int64_t by_region = Sum(report_.at_pointer("/critical_path/outside_regions_cycles"));
    for (const json::value& region : report_.at("regions").as_array()) {
      by_region += Sum(region.at("critical_cycles"));
    }
    EXPECT_EQ(by_region, At("/cycles"));
  }
};

const std::string kCopies = R"(
  .data
  .balign 8
copy: .tpu.dma source=VMEM_BASE, destination=VMEM_BASE + 8192, row_bytes=6400, done_semaphore=1
  .text
  .globl _start
_start:
  li t0, QUEUE_DMA0
  li t1, 1
  csrw region, t1
  lui t2, %hi(copy)
  addi t2, t2, %lo(copy)
  tpu.dma t0, t2
  tpu.dma t0, t2
  li t3, 2
  csrw region, t3
  tpu.wait zero, t1, t3
)";

// The last hart works for 40 instructions more than the first, then signals it.
constexpr char kHandOver[] = R"(
  .globl _start
_start:
  csrr t0, mhartid
  li t1, 1
  li t2, 1 << 16 | 1
  bnez t0, 1f
  tpu.wait zero, t1, t1
  j 2f
1:
  .rept 40
  nop
  .endr
  tpu.signal zero, t2, t1
2:
)";

// The first copy issues in 1005, starts in 1006 and ends in 1226. The second has the ports after
// it, and ends in 1326. Its signal lands in 1327, the wait passes in 1328, and three instructions
// remain.
TEST_F(CriticalPath, IsAsWorkedByHand) {
  SimulateText(kCopies);
  EXPECT_EQ(At("/cycles"), 1331);
  EXPECT_EQ(Path("scalar/launch"), 1000);
  EXPECT_EQ(Path("scalar/instructions"), 5 + 3);
  EXPECT_EQ(Path("sync/queue"), 1);
  EXPECT_EQ(Path("dma/latency"), 120);
  EXPECT_EQ(Path("dma/on_chip"), 200);
  EXPECT_EQ(Path("sync/semaphore"), 2);
  EXPECT_EQ(report_.at_pointer("/regions/0/critical_cycles"),
            json::parse(R"({"scalar": 5, "sync": 2, "dma": 320})"));
  ExpectItAddsUp();
}

// With one slot, the second copy issues in 1227, when the first has freed it, and hides nothing.
TEST_F(CriticalPath, GoesThroughAFullQueue) {
  SimulateText(kCopies, {"--set", "core.queue_depth=1"});
  EXPECT_EQ(Path("dma/latency"), 240);
  EXPECT_EQ(Path("dma/on_chip"), 200);
  EXPECT_EQ(Path("sync/queue"), 3);
  EXPECT_EQ(Path("scalar/instructions"), 8);
  ExpectItAddsUp();
}

TEST_F(CriticalPath, LeavesOutWorkThatIsHidden) {
  std::string text = kCopies;
  SimulateText(text.insert(text.find("  tpu.wait"), "  .rept 400\n  nop\n  .endr\n"));
  EXPECT_EQ(Sum(report_.at_pointer("/critical_path/cycles/dma")), 0);
  EXPECT_EQ(Path("scalar/instructions"), 9 + 400 + 3);
  ExpectItAddsUp();
}

TEST_F(CriticalPath, CrossesToTheOtherCore) {
  SimulateText(kHandOver, {"--chip", "v4"});
  EXPECT_EQ(Path("sync/other_core"), 1 + 50);
  EXPECT_GT(Path("scalar/instructions"), 40);
  ExpectItAddsUp();
}

TEST_F(CriticalPath, CrossesToAnotherChip) {
  SimulateText(kHandOver, {"--topology", "2x1"});
  EXPECT_EQ(At("/critical_path/chips"), 2);
  EXPECT_GT(Path("scalar/instructions"), 40);
  EXPECT_EQ(Path("links/signal"), At("/cycles") - 1000 - Path("scalar/instructions") - 1);
  ExpectItAddsUp();
}

TEST_F(CriticalPath, AddsUpWhenTheRunIsCutShort) {
  for (const char* limit : {"500", "1003", "1100", "1300"}) {
    SimulateText(kCopies, {"--max-cycles", limit}, 1);
    ExpectItAddsUp();
  }
}

TEST_F(CriticalPath, CountsAGatherAsACopy) {
  Simulate({Shipped("transformers/decode.toml"), "--critical-path"});
  ExpectItAddsUp();
}

TEST_F(CriticalPath, ExplainsEveryCycleOfTheShippedScenarios) {
  const std::pair<const char*, const char*> kScenarios[] = {
      {"matmul/ragged.toml", "dma/hbm"},
      {"layers/softmax.toml", "vector/computing"},
      {"network/ring_all_reduce.toml", "links/copy"},
      {"matmul/single_buffered.toml", "mxu/streaming"}};
  for (const auto& [scenario, cause] : kScenarios) {
    for (const char* option : {"--jitter=7", "--quiet"}) {
      SCOPED_TRACE(std::string(scenario) + option);
      Simulate({Shipped(scenario), "--critical-path", option});
      ExpectItAddsUp();
      EXPECT_EQ(Path("other/unfinished"), 0);
    }
    EXPECT_GT(Path(cause), 0) << scenario;
  }
}

TEST_F(CriticalPath, DoesNotDependOnHowTheSimulatorWorks) {
  const std::string scenario = Shipped("network/ring_all_reduce.toml");
  Simulate({scenario, "--critical-path"});
  const json::value first = report_;
  Simulate({scenario, "--critical-path", "--quantum", "1", "--reverse-build-order"});
  EXPECT_EQ(report_, first);
}

}  // namespace
}  // namespace tpuvp
