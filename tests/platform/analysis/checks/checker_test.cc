#include <fmt/core.h>
#include <gmock/gmock.h>

#include "platform/analysis/checks/checker.h"
#include "tests/platform/system/rig/rig.h"

namespace tpuvp {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

// `fill QUEUE, ADDRESS, FIELDS...` writes 256 bytes.
constexpr const char* kMacros =
    ".equ A, VMEM_BASE; .equ B, VMEM_BASE + 4096; .equ C, VMEM_BASE + 8192;"
    ".equ DMA, QUEUE_DMA0; .equ VECTOR, QUEUE_VECTOR;"
    ".macro fill queue, address, fields:vararg; copy \\queue, destination=\\address, row_bytes=256,"
    " rank=1, count=[1], pad_before=[1], \\fields; .endm;"
    ".macro drain; signal DMA, 99; wait 0, 99; .endm;"
    ".macro pause; li t0, 5000; 93: addi t0, t0, -1; bnez t0, 93b; .endm;";

// The failure message of a checked run.
std::string Check(const std::string& code, const Machine& machine = {},
                  SystemOptions options = {}) {
  return InChildProcess([&] {
    options.make_checker = MakeChecker;
    return Rig(kMacros + code, options, machine).Run().failure_message;
  });
}

Machine TwoChips() { return {"v5e", {2, 1}}; }

TEST(Races, AreFoundEvenWhenTheTimingWasSafe) {
  EXPECT_THAT(Check(R"(fill DMA, A, fill=0
                       pause
                       increment B, A+128, 64)"),
              AllOf(StartsWith("test.s:3: chip 0 core 0 vector"),
                    HasSubstr("race on VMEM [0x40000080, 0x40000100) of chip 0 core 0"),
                    HasSubstr("test.s:1: chip 0 core 0 dma0 writes 256 bytes at 0x40000000"),
                    HasSubstr("test.s:3: chip 0 core 0 vector reads 256 bytes at 0x40000080")));
}

TEST(Races, ComeBeforeTheUninitialisedReadsThatTheyCause) {
  EXPECT_THAT(Check("increment B, A, 64; pause; fill DMA, A, fill=0"), HasSubstr("race on VMEM"));
}

TEST(Races, CopiesOfOneQueueAreNotOrdered) {
  EXPECT_THAT(Check("fill DMA, A, fill=1; fill DMA, A, fill=2; drain"), HasSubstr("race on"));
  EXPECT_EQ(Check("fill DMA, A, done_semaphore=1; wait DMA, 1; fill DMA, A, fill=2; drain"), "");
}

TEST(Races, InterleavedTilesRaceOnlyIfTheyShareAByte) {
  const auto two_tiles = [](int offset) {
    return Check(fmt::format(
        ".macro tile at; copy DMA, destination=HBM_BASE+\\at, row_bytes=256, rank=1, count=[500],"
        " pad_before=[500], destination_stride=[512]; .endm; tile 0; tile {}; drain",
        offset));
  };
  EXPECT_EQ(two_tiles(256), "");
  EXPECT_THAT(two_tiles(257), HasSubstr("race on HBM"));
}

TEST(Races, AWaitOrdersOnlyTheSignalsThatItNeeds) {
  const std::string two_copies = "fill DMA, A, done_semaphore=1; fill DMA, B, done_semaphore=1;";
  EXPECT_THAT(Check(two_copies + "wait VECTOR, 1; increment C, A, 64; wait VECTOR, 1; drain"),
              HasSubstr("race on"));
  EXPECT_EQ(Check(two_copies + "wait VECTOR, 1; wait VECTOR, 1; increment A, B, 64; drain"), "");
}

TEST(Races, ACopyThatStartsLateCouldStillHaveSatisfiedTheWait) {
  const std::string first = "fill DMA, A, done_semaphore=1\nwait VECTOR, 1\n";
  const std::string second = "pause; fill DMA, B, done_semaphore=1; wait VECTOR, 1;";
  EXPECT_THAT(Check(first + "increment C, A, 64\n" + second + "drain"),
              AllOf(StartsWith("test.s:4: chip 0 core 0 dma0"), HasSubstr("race on VMEM"),
                    HasSubstr("semaphore 1 at test.s:2"),
                    HasSubstr("test.s:1: chip 0 core 0 dma0 writes 256 bytes at 0x40000000\n"
                              "  test.s:3: chip 0 core 0 vector reads")));
  EXPECT_EQ(Check(first + second + "increment B, A, 64; drain"), "");
  EXPECT_EQ(Check(first + "increment C, A, 64; signal VECTOR, 2; wait DMA, 2;" + second + "drain"),
            "");
}

TEST(Races, AQueuesLateSignalCouldAlsoHaveSatisfiedTheWait) {
  const std::string first = "fill DMA, A, fill=0; signal DMA, 1; wait VECTOR, 1;";
  const std::string use = "increment C, A, 64;";
  const std::string rival = "pause; signal QUEUE_MXU0, 1; pause;";
  const std::string end = "wait VECTOR, 1;";
  EXPECT_THAT(Check(first + use + rival + end + "drain"), HasSubstr("this signal could satisfy"));
  EXPECT_THAT(Check(first + rival + use + end + "drain"), HasSubstr("race on VMEM"));
  EXPECT_EQ(Check(first + rival + end + use + "drain"), "");
}

TEST(Races, ARivalMayComeManyWaitsLater) {
  EXPECT_THAT(Check("fill DMA, A, done_semaphore=1; wait VECTOR, 1; increment C, A, 64;"
                    ".rept 40; signal VECTOR, 1; wait VECTOR, 1; .endr;"
                    "pause; pause; fill DMA, B, done_semaphore=1; wait VECTOR, 1; drain"),
              HasSubstr("race on VMEM"));
}

// Line 1 makes `count` copies of strips of a matrix, whose spans all overlap.
std::string Strips(int count, const std::string& from, const std::string& to,
                   const std::string& more = "") {
  return fmt::format(
      ".set i, 0; .rept {}; copy DMA, source={}+8*i, destination={}+8*i, row_bytes=8, rank=1,"
      " count=[4], source_stride=[8192], destination_stride=[8192] {}; .set i, i+1; .endr\n",
      count, from, to, more);
}

TEST(Races, AreFoundBehindAnyNumberOfOtherAccesses) {
  const std::string strips = Strips(700, "HBM_BASE", "A");
  const auto line_1_races = AllOf(HasSubstr("race on"), HasSubstr("test.s:1: chip 0 core 0 dma0"));
  EXPECT_THAT(Check(strips + "increment A+65536, A, 2; drain"), line_1_races);
  EXPECT_THAT(
      Check(strips + "copy DMA+1, source=A+65536, destination=HBM_BASE, row_bytes=8; drain"),
      line_1_races);
  EXPECT_THAT(Check(Strips(700, "HBM_BASE", "0x80000") + "li s0, 0x80000; ld t0, 0(s0); drain"),
              line_1_races);
}

TEST(Races, AWaitForAllButOneOfManyCopiesOrdersNone) {
  const std::string copies = "fill DMA, C+65536, done_semaphore=1;" +
                             Strips(200, "0x80000", "A", ", done_semaphore=1") + "pause;";
  const std::string use = "increment C+65536, C+65536, 2;";
  EXPECT_THAT(Check(copies + "wait VECTOR, 1, 200;" + use + "wait VECTOR, 1; drain"),
              HasSubstr("race on"));
  EXPECT_EQ(Check(copies + ".rept 201; wait VECTOR, 1; .endr;" + use + "drain"), "");
}

TEST(Checks, ACopyInFlightAtExitIsFoundBehindManyOthers) {
  EXPECT_THAT(Check("fill DMA+1, C+65536, fill=0\n" + Strips(700, "0x80000", "A") + "drain"),
              AllOf(StartsWith("test.s:1: chip 0 core 0 dma1"), HasSubstr("in flight at exit")));
}

TEST(Races, AQueuesSignalsCountInOrder) {
  const std::string first =
      "fill DMA, A, fill=0; signal DMA, 1; fill DMA, B, fill=0; signal DMA, 1;"
      "pause; wait VECTOR, 1;";
  EXPECT_EQ(Check(first + "increment C, A, 64; wait VECTOR, 1; increment C, B, 64; drain"), "");
  EXPECT_THAT(Check(first + "increment C, B, 64; wait VECTOR, 1; drain"), HasSubstr("race on"));
}

TEST(Races, AWaitLearnsWhatAllPossibleSignalsKnow) {
  EXPECT_EQ(Check(R"(fill DMA, A, done_semaphore=2; wait DMA, 2
                     fill DMA, B, done_semaphore=1; fill DMA, C, done_semaphore=1
                     wait VECTOR, 1; increment A, A, 64; wait VECTOR, 1; drain)"),
            "");
}

TEST(Races, TwoQueuesMayShareASemaphoreOnlyInTurn) {
  const std::string first = "signal 0, 1, 2; wait VECTOR, 1; pause;";
  EXPECT_THAT(Check(first + "wait DMA, 1"), HasSubstr("race on semaphore 1"));
  EXPECT_EQ(Check(first + "signal VECTOR, 2; wait DMA, 2; wait DMA, 1"), "");
}

TEST(Races, TheScalarCoreMustWaitForCopiesInItsMemory) {
  const std::string copy = "li s0, 0x80000; fill DMA, 0x80000, done_semaphore=1; pause\n";
  EXPECT_THAT(Check(copy + "ld t0, 248(s0)"),
              AllOf(StartsWith("test.s:2: chip 0 core 0 scalar"), HasSubstr("race on scalar")));
  EXPECT_EQ(Check(copy + "ld t0, 256(s0); wait 0, 1; sd t0, 0(s0)"), "");
}

TEST(Races, CoresShareHbmButNotVmem) {
  EXPECT_EQ(Check("fill DMA, A, fill=0; drain", {"v4"}), "");
  EXPECT_THAT(Check("fill DMA, HBM_BASE, fill=0; drain", {"v4"}), HasSubstr("race on HBM"));
}

TEST(Races, OnlyItsArrivalSignalOrdersACopyToAnotherChip) {
  const auto send = [](const char* how) {
    return Check(fmt::format(R"(only 0, 1f
                                fill DMA, A, fill=0; drain
                                copy DMA, source=A, destination=B, row_bytes=256, peer=2 {}
                                drain; j exit
                            1:  wait VECTOR, 1; increment C, B, 64)",
                             how),
                 TwoChips());
  };
  EXPECT_EQ(send(", arrival_semaphore=1"), "");
  EXPECT_THAT(
      send("; signal DMA, 1, 1, 2"),
      AllOf(HasSubstr("of chip 1 core 0"),
            HasSubstr("test.s:3: chip 0 core 0 dma0 writes 256 bytes at 0x40001000 of chip 1"),
            HasSubstr("test.s:5: chip 1 core 0 vector reads")));
}

TEST(Races, ABarrierOnOneSemaphoreOrdersEveryRound) {
  // Each of 8 cores writes its neighbour's buffer, and reads its own between two barriers.
  EXPECT_EQ(Check(R"(
      .macro barrier; .irp peer, 1, 2, 3, 4, 5, 6, 7, 8; signal 0, 1, 1, \peer; .endr; wait 0, 1, 8; .endm
      .data; .balign 8
  send: .tpu.dma source=A, destination=B, row_bytes=256, done_semaphore=2, arrival_semaphore=3
      .text
      fill DMA, A, fill=0; drain
      csrr t0, mhartid; addi t0, t0, 1; andi t0, t0, 7; addi t0, t0, 1
      la s1, send; sw t0, DMA_PEER(s1); li s0, 5
  1:  li t0, DMA; tpu.dma t0, s1; wait 0, 2; wait 0, 3
      increment C, B, 64; signal VECTOR, 4; wait 0, 4
      barrier
      addi s0, s0, -1; bnez s0, 1b)",
                  {"v4", {2, 2}}),
            "");
}

TEST(Checks, ReadsOfMemoryNeverWritten) {
  EXPECT_THAT(Check("fill DMA, A, fill=0; drain\nincrement B, A, 66"),
              AllOf(StartsWith("test.s:2: chip 0 core 0 vector"),
                    HasSubstr("uninitialised read: VMEM [0x40000100, 0x40000108)")));
  EXPECT_EQ(
      Check(".section .hbm; x: .quad 1; .text; copy DMA, source=x, destination=A, row_bytes=8;"
            "drain"),
      "");
}

TEST(Checks, AssemblyMayCopyAdjacentTensorsOnlyWhole) {
  const std::string tensors = R"(.tpu.dump name="a", address=A, type=i8, shape=[200]
                                 .tpu.dump name="b", address=A+200, type=i8, shape=[56]
)";
  EXPECT_EQ(Check(tensors + "fill DMA, A, fill=0; drain"), "");
  EXPECT_THAT(Check(tensors + "fill DMA, A+8, fill=0; drain"),
              HasSubstr("64 bytes past tensor 'a'"));
}

TEST(Checks, LeftoversAtExit) {
  EXPECT_THAT(Check("nop\nsignal VECTOR, 7, 3"),
              AllOf(StartsWith("test.s:2:"), HasSubstr("semaphore 7 is left at 3")));
  EXPECT_THAT(Check(".tpu.semaphore ready, 7\nsignal VECTOR, ready, 3"),
              HasSubstr("semaphore 7 (ready) is left at 3"));
  EXPECT_THAT(Check("nop\nfill DMA, A, fill=0\npause"),
              AllOf(StartsWith("test.s:2: chip 0 core 0 dma0"), HasSubstr("in flight at exit")));
}

TEST(Checks, TheFirstInfinityOnRequest) {
  // 0x7f00 is 2^127 as a bf16.
  const std::string code = R"(fill DMA, A, fill=0x7f007f00; drain
      matmul QUEUE_MXU0, acc=B, lhs=A, rhs=A, m=1, k=1, n=1, lhs_type=bf16, rhs_type=bf16)";
  EXPECT_EQ(Check(code), "");
  SystemOptions finite;
  finite.check_finite = true;
  EXPECT_THAT(Check(code, {}, finite), AllOf(StartsWith("test.s:2: chip 0 core 0 mxu0"),
                                             HasSubstr("writes infinity to VMEM at 0x40001000")));
}

class RandomChecks : public testing::TestWithParam<uint32_t> {};
INSTANTIATE_TEST_SUITE_P(Checks, RandomChecks, testing::Range(1U, 5U));

TEST_P(RandomChecks, JitterChangesNoResultAndRaisesNoReport) {
  const auto results = [&](Jitter jitter) {
    return InChildProcess([&] {
      SystemOptions options;
      options.make_checker = MakeChecker;
      options.jitter = jitter;
      Rig rig(RandomProgram(GetParam(), 4).Text(), options, {"v4", {2, 1}});
      const std::string message = rig.Run().failure_message;
      std::string vmem(RandomProgram::kVmemBytes, '\0');
      if (!message.empty() || !rig.system->Read(1, 1, kVmemBase, vmem.data(), vmem.size())) {
        throw std::runtime_error(message);
      }
      return vmem;
    });
  };
  const std::string plain = results({});
  for (uint64_t seed = 1; seed <= 3; ++seed) EXPECT_TRUE(results({seed, 2000}) == plain);
}

TEST_P(RandomChecks, AWaitMovedPastItsCommandIsARace) {
  const RandomProgram correct(GetParam(), 1);
  int mutants = 0;
  for (size_t line = 0; line + 1 < correct.lines.size(); ++line) {
    // Of several waits in a row, a later one could stand in for an earlier.
    if (correct.lines[line].rfind("wait", 0) != 0 ||
        correct.lines[line + 1].rfind("wait", 0) == 0) {
      continue;
    }
    RandomProgram mutant = correct;
    std::swap(mutant.lines[line], mutant.lines[line + 1]);
    EXPECT_THAT(Check(mutant.Text()), HasSubstr("race on")) << "line " << line + 1;
    ++mutants;
  }
  EXPECT_GT(mutants, 15);
}

}  // namespace
}  // namespace tpuvp
