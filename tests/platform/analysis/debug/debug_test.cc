#include <gmock/gmock.h>

#include <boost/json/parse.hpp>
#include <boost/json/value.hpp>
#include <random>
#include <sstream>

#include "platform/analysis/debug/gdb_packets.h"
#include "tests/harness/process.h"
#include "tests/platform/analysis/debug/debugged_run.h"

namespace tpuvp {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;
using Arguments = std::vector<std::string>;

// Each of 8 cores sends its number to a core of the next chip. The tests name its lines.
constexpr char kRing[] = R"(#include <tpu.h>
int mine, received;
__attribute__((optimize("O0"), noipa)) static void exchange(uint32_t peer) {
  tpu_dma(TPU_DMA(0), .source = (uintptr_t)&mine, .destination = TPU_VMEM_BASE, .row_bytes = 4, .peer = peer, .done_semaphore = 1, .arrival_semaphore = 1);
  tpu_wait(0, 1, 2);
  tpu_dma(TPU_DMA(0), .source = TPU_VMEM_BASE, .destination = (uintptr_t)&received, .row_bytes = 4, .done_semaphore = 2);
  tpu_wait(0, 2, 1);
}
int main(void) {
  const long core = tpu_chip_id() * 2 + tpu_core_id();
  mine = 100 + core;
  exchange(1 + (core + 2) % 8);
  return received != 100 + (core + 6) % 8;
}
)";

constexpr char kCopyAndWait[] = R"(  .data
  .balign 8
copy: .tpu.dma source=HBM_BASE, destination=VMEM_BASE, row_bytes=256, rank=1, count=[2], source_stride=[512], destination_stride=[256], done_semaphore=1
  .text
  .globl _start
_start:
  li t0, QUEUE_DMA0
  li t1, 1
  la t2, copy
  tpu.dma t0, t2
blocks:
  tpu.wait zero, t1, t1
  .ifdef DEADLOCK
  tpu.wait zero, t1, t1
  .endif
  .ifdef SPIN
1: j 1b
  .endif
  li a7, 93
leaves:
  ecall
)";

int64_t CyclesIn(const std::filesystem::path& out) {
  return boost::json::parse(ContentsOf(out / "report.json")).at("cycles").to_number<int64_t>();
}

// The answers of `monitor cycle`.
std::vector<int64_t> CyclesShown(const std::string& transcript) {
  std::vector<int64_t> cycles;
  std::istringstream lines(transcript);
  for (std::string line; std::getline(lines, line);) {
    if (line.rfind("cycle ", 0) == 0) cycles.push_back(std::stoll(line.substr(6)));
  }
  return cycles;
}

class DebugTest : public testing::Test {
 protected:
  Arguments Ring() const {
    return {folder_.Write("ring.c", kRing), "--chip", "v4", "--topology", "2x2"};
  }
  Arguments CopyAndWait(const Arguments& more = {}) const {
    Arguments arguments{folder_.Write("copy.s", kCopyAndWait), "--chip", "v4", "--no-checks"};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return arguments;
  }
  // Without GDB. Gives the output folder.
  std::filesystem::path Run(Arguments arguments, int status = 0) {
    std::filesystem::path out = folder_.path() / std::to_string(++runs_);
    arguments.insert(arguments.begin(), {"run", "--out", out});
    const ToolResult result = RunTpuvp(arguments);
    EXPECT_EQ(result.status, status) << result.err;
    return out;
  }
  void ExpectAnUndisturbedEnd(DebuggedRun& run, const Arguments& arguments) {
    ASSERT_EQ(run.Finish(), 0);
    EXPECT_EQ(CyclesIn(run.out()), CyclesIn(Run(arguments)));
  }

  ScratchFolder folder_;
  int runs_ = 0;
};

TEST_F(DebugTest, GdbStepsOverACommandAndABlockedWait) {
  DebuggedRun run(Ring());
  const std::string transcript = run.Gdb(R"(
tbreak exchange
continue
backtrace
next
next
monitor queues
monitor cycle
next
monitor cycle
info threads
x/dw 0x40000000
monitor tile vmem i32 1 2
finish
print received
continue
)");
  SCOPED_TRACE(transcript);
  EXPECT_THAT(transcript, ContainsRegex("#1 .* in main \\(\\) at .*ring.c:12"));
  EXPECT_THAT(transcript, ContainsRegex("\n5\t  tpu_wait.*\n6\t  tpu_dma"));
  EXPECT_THAT(transcript, ContainsRegex("dma0 +[^\n]*ring.c:4, [^\n]* peer=3"));
  EXPECT_THAT(transcript, HasSubstr("Thread 8 (chip 3 core 1"));
  EXPECT_THAT(transcript, HasSubstr("0x40000000:\t106"));
  EXPECT_THAT(transcript, ContainsRegex("0x40000000: +106 +0\n"));
  EXPECT_THAT(transcript, HasSubstr("$1 = 106"));
  EXPECT_THAT(transcript, HasSubstr("exited normally"));
  const std::vector<int64_t> cycles = CyclesShown(transcript);
  ASSERT_EQ(cycles.size(), 2U);
  EXPECT_GT(cycles[1] - cycles[0], 1000) << "the wait lasts as long as a copy between chips";
  ExpectAnUndisturbedEnd(run, Ring());
}

TEST_F(DebugTest, EveryCoreReportsEachBreakpointOnce) {
  const Arguments arguments = CopyAndWait({"--topology", "2x2"});
  for (const char* place : {"blocks-4", "blocks", "leaves"}) {
    DebuggedRun run(arguments);
    EXPECT_THAT(run.Gdb(std::string("break *(char*)&") + place +
                        "\nignore 1 99\ncontinue\ninfo breakpoints"),
                HasSubstr("already hit 8 times"))
        << place;
    ExpectAnUndisturbedEnd(run, arguments);
  }
}

TEST_F(DebugTest, NextLeavesAWaitWhileOtherCoresPassItsBreakpoint) {
  DebuggedRun run(CopyAndWait());
  const std::string transcript = run.Gdb(
      "break *(char*)&blocks thread 2\ncontinue\nmonitor cycle\nnext\nmonitor cycle\ndetach");
  EXPECT_THAT(transcript, ContainsRegex("Thread 2 hit Breakpoint 1.*\n19\t  li a7, 93"));
  const std::vector<int64_t> cycles = CyclesShown(transcript);
  ASSERT_EQ(cycles.size(), 2U);
  EXPECT_GT(cycles[1] - cycles[0], 400);
  ExpectAnUndisturbedEnd(run, CopyAndWait());
}

TEST_F(DebugTest, WatchpointsSeeStoresAndCopies) {
  DebuggedRun run(Ring());
  const std::string transcript = run.Gdb(R"(
tbreak main thread 3
continue
monitor focus 3
watch mine
watch *(int*)0x40000000
watch received
continue
continue
continue
continue
)");
  EXPECT_THAT(transcript,
              ContainsRegex("Thread 3 hit [^\n]*: mine\n\nOld value = 0\nNew value = 102\n.*"
                            "Thread 3 hit [^\n]*0x40000000\n\nOld value = 0\nNew value = 100\n.*"
                            "Thread 3 hit [^\n]*: received\n\nOld value = 0\nNew value = 100\n.*"
                            "exited normally"));
  ExpectAnUndisturbedEnd(run, Ring());
}

TEST_F(DebugTest, WhatGdbWritesToHbmIsWhatTheProgramCopies) {
  DebuggedRun run(CopyAndWait());
  const std::string transcript = run.Gdb(R"(
set *(short*)0x10000000200 = 0x4020
tbreak *(char*)&leaves thread 1
continue
monitor tile vmem bf16 2 1 256
set $a0 = 7
delete
continue
)");
  EXPECT_THAT(transcript, ContainsRegex("0x40000100: +2.5\n"));
  EXPECT_THAT(transcript, HasSubstr("exited with code 07"));
  EXPECT_EQ(run.Finish(), 1);
}

TEST_F(DebugTest, ATileOfANameShowsTheTensor) {
  DebuggedRun run({folder_.Write("fill.c", R"(#include <tpu.h>
TPU_RESULT(y, TPU_I32, 2, 3);
volatile tpu_address tile;
int main(void) {
  tile = tpu_vmem_alloc(8);
  tpu_dma(TPU_DMA(0), .destination = y, .row_bytes = 24, .rank = 1, .count = {1}, .pad_before = {1}, .fill = 7);
  tpu_dma(TPU_DMA(0), .destination = tile, .row_bytes = 8, .rank = 1, .count = {1}, .pad_before = {1}, .fill = 9);
  tpu_drain(TPU_DMA(0), 1);
  __builtin_trap();
})")});
  const std::string transcript = run.Gdb(
      "continue\nmonitor tile y\nmonitor tile y+4 i32 1 2\nmonitor tile tile i32 1 2\nkill");
  EXPECT_THAT(transcript, ContainsRegex("0x10000000000: +7 +7 +7\n0x1000000000c: +7 +7 +7\n"));
  EXPECT_THAT(transcript, ContainsRegex("0x10000000004: +7 +7\n"));
  EXPECT_THAT(transcript, ContainsRegex("0x40000000: +9 +9\n"));
}

TEST_F(DebugTest, GdbSeesCsrsFloatsAndTheSdksSources) {
  DebuggedRun run({folder_.Write("scale.c", R"(#include <tpu.h>
__attribute__((noipa)) double scale(double x) { return x / 3; }
int main(void) {
  tpu_set_mscratch(77);
  return scale(7.5) != 2 || tpu_mscratch() != 5;
})")});
  const std::string transcript = run.Gdb(R"(list tpu_vmem_take_
break scale
continue
print $fa0.double
print $mscratch
print $mxu_rows
set $fa0.double = 6
set $mscratch = 5
continue)");
  EXPECT_THAT(transcript, HasSubstr("kAlignment"));
  EXPECT_THAT(transcript, HasSubstr("$1 = 7.5\n$2 = 77\n$3 = 128\n"));
  EXPECT_EQ(run.Finish(), 0) << transcript;
}

TEST_F(DebugTest, AResetRunsAgainFromCycleZero) {
  DebuggedRun run(CopyAndWait());
  const std::string transcript = run.Gdb(R"(break leaves
continue
monitor cycle
set $a0 = 9
monitor reset
monitor cycle
continue
monitor cycle
delete
continue)");
  const std::vector<int64_t> cycles = CyclesShown(transcript);
  ASSERT_EQ(cycles.size(), 3) << transcript;
  EXPECT_THAT(cycles, ElementsAre(testing::Gt(0), 0, cycles[0]));
  ExpectAnUndisturbedEnd(run, CopyAndWait());
}

TEST_F(DebugTest, ADeadlockStopsForInspection) {
  DebuggedRun run(CopyAndWait({"-D", "DEADLOCK=1"}));
  const std::string transcript = run.Gdb("continue\ninfo threads\ncontinue");
  EXPECT_THAT(transcript, HasSubstr("deadlock"));
  EXPECT_THAT(transcript, ContainsRegex("SIGABRT.*core 1, in wait semaphore=1 count=1.*copy.s:14"));
  EXPECT_EQ(run.Finish(), 1);
}

TEST_F(DebugTest, CtrlCStopsARunThatAnotherClientHasLeft) {
  DebuggedRun run(CopyAndWait({"-D", "SPIN=1"}));
  EXPECT_EQ(RawClient(run).Ask("D"), "OK");
  const RawClient client(run);
  EXPECT_THAT(client.Ask("?"), StartsWith("T05"));
  client.Send(FramePacket("c") + "\x03");
  EXPECT_THAT(client.NextPacket(), StartsWith("T02"));
  EXPECT_EQ(client.Ask("vKill;1"), "OK");
  EXPECT_EQ(run.Finish(), 130);
}

TEST_F(DebugTest, MalformedPacketsAndALostClientDoNotEndTheRun) {
  DebuggedRun run(CopyAndWait());
  {
    const RawClient client(run);
    for (const std::string& damaged :
         {std::string("$g#00"), FramePacket(std::string(2 * kMaxPacketBytes, 'g'))}) {
      client.Send(damaged);
      EXPECT_EQ(client.NextByte(), '-');
    }
    for (const char* packet : {"m",
                               "m0",
                               "mzz,4",
                               "m-1,4",
                               "mffffffffffffffff,ffffffffffffffff",
                               "m11111111111111111,1",
                               "M0,4:00",
                               "M0,1:0",
                               "Hg3",
                               "Hx1",
                               "T0",
                               "p41",
                               "P1=00",
                               "G00",
                               "Z0",
                               "Z2,0,0",
                               "Z3,40000000,4",
                               "vCont;",
                               "vCont;s:9",
                               "qRcmd,7",
                               "qThreadExtraInfo,0",
                               "kx"}) {
      EXPECT_EQ(client.Ask(packet), "E01") << packet;
    }
    std::mt19937 random(1);
    for (int i = 0; i < 300; ++i) {
      std::string packet(1, "mpqHTzvX!"[random() % 9]);
      while (random() % 12 != 0) packet += "0123456789abcdef,:;=-\xff"[random() % 22];
      EXPECT_THAT(client.Ask(packet), Not(StartsWith("T"))) << packet;
    }
    EXPECT_EQ(client.Ask("Z0,1004,4"), "OK");
    client.Send("$m0,");
  }
  ExpectAnUndisturbedEnd(run, CopyAndWait());
}

TEST_F(DebugTest, APortInUseIsBadInput) {
  const DebuggedRun first(CopyAndWait());
  Run(CopyAndWait({"--gdb", std::to_string(first.port())}), 2);
  Run(CopyAndWait({"--gdb", "65536"}), 2);
}

std::vector<std::string> FieldsOf(const std::string& log, const std::string& word) {
  std::istringstream line(log.substr(log.rfind('\n', log.find(word))));
  std::vector<std::string> fields(6);
  for (std::string& field : fields) line >> field;
  return fields;
}

TEST_F(DebugTest, TheLogGivesIssueStartEndAndOperands) {
  const Arguments settings{"--set",
                           "core.count=1",
                           "--set",
                           "core.launch_ns=0",
                           "--set",
                           "dma.start_cycles=100",
                           "--set",
                           "hbm.read_latency_ns=0",
                           "--set",
                           "vmem.dma_latency_cycles=0",
                           "--log-instructions",
                           "-D",
                           "DEADLOCK=1"};
  const std::string log = ContentsOf(Run(CopyAndWait(settings), 1) / "commands.log");
  SCOPED_TRACE(log);
  EXPECT_THAT(log,
              HasSubstr("copy.s:10 dma source=HBM_BASE, destination=VMEM_BASE, row_bytes=256"));
  EXPECT_THAT(log, HasSubstr("source_stride=[512]"));
  const int issue = std::stoi(FieldsOf(log, "tpu.dma t0, t2")[0]);
  const auto after = [&](int cycles) { return std::to_string(issue + cycles); };
  // 512 bytes hold HBM for a cycle.
  EXPECT_THAT(FieldsOf(log, "dma source"),
              ElementsAre(after(0), after(1), after(1 + 100 + 1), "0.0", "1", "dma0"));
  EXPECT_THAT(log, ContainsRegex(" - +0.0 +3 scalar [^\n]*copy.s:14 wait semaphore=1 count=1\n$"));
}

TEST_F(DebugTest, TheLogDoesNotDependOnHowTheRunWasScheduled) {
  Arguments arguments = Ring();
  arguments.emplace_back("--log-instructions");
  const std::string log = ContentsOf(Run(arguments) / "commands.log");
  EXPECT_THAT(log, HasSubstr("ring.c:7 wait semaphore=2 count=1"));
  arguments.insert(arguments.end(), {"--quantum", "3", "--reverse-build-order"});
  EXPECT_TRUE(ContentsOf(Run(arguments) / "commands.log") == log);
}

}  // namespace
}  // namespace tpuvp
