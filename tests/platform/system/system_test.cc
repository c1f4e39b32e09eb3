#include <fmt/format.h>
#include <gmock/gmock.h>

#include "platform/analysis/checks/checker.h"
#include "support/input_error.h"
#include "tests/platform/system/rig/rig.h"

namespace tpuvp {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

Machine FourChips() { return {"v4", {2, 2}, {"core.queue_depth=4"}}; }

std::string TextOf(const Work& work) {
  return fmt::format("{} {} {} {} {} {}", work.macs, work.padded_macs, work.vector_ops,
                     work.remote_bytes, fmt::join(work.bytes_read, " "),
                     fmt::join(work.bytes_written, " "));
}

std::string TextOf(const Outcome& outcome) {
  std::string text = fmt::format("{}{} cycles\n", outcome.failure_message, outcome.cycles);
  for (const ChipOutcome& chip : outcome.chips) {
    for (const CoreOutcome& core : chip.cores) {
      for (const QueueCounters& queue : core.queues) {
        text += fmt::format("{} {} {} {}\n", queue.busy_cycles, queue.idle_cycles,
                            fmt::join(queue.stall_cycles, " "), TextOf(queue.work));
      }
    }
  }
  for (const auto& [id, region] : outcome.regions) {
    text += fmt::format("region {}: {} {} {} {}\n", id, region.first_cycle, region.last_cycle,
                        fmt::join(region.busy_cycles, " "), TextOf(region.work));
  }
  return text;
}

class RandomPrograms : public testing::TestWithParam<uint32_t> {
 protected:
  std::string code_ = RandomProgram(GetParam(), 8).Text();
};
INSTANTIATE_TEST_SUITE_P(System, RandomPrograms, testing::Range(1U, 5U));

TEST_P(RandomPrograms, CyclesAndBytesAddUp) {
  const Outcome outcome = Rig(code_, {}, FourChips()).Run();
  ASSERT_EQ(outcome.failure_message, "");
  Work by_queue;
  uint64_t link_bytes = 0;
  for (const ChipOutcome& chip : outcome.chips) {
    for (const auto& link : chip.links) link_bytes += link.bytes;
    for (const CoreOutcome& core : chip.cores) {
      for (const QueueCounters& queue : core.queues) {
        EXPECT_EQ(queue.busy_cycles + queue.stalled_cycles + queue.idle_cycles, outcome.cycles);
        by_queue += queue.work;
      }
    }
  }
  Work by_region;
  for (const auto& [id, region] : outcome.regions) by_region += region.work;
  EXPECT_EQ(TextOf(by_region), TextOf(by_queue));
  // The ring leaves each chip once, and two of its four ways take two hops.
  EXPECT_EQ(by_queue.remote_bytes, 4 * 4096);
  EXPECT_EQ(link_bytes, 6 * 4096);
}

TEST_P(RandomPrograms, EveryByteSentArrives) {
  Rig rig(code_, {}, FourChips());
  ASSERT_EQ(rig.Run().failure_message, "");
  for (int from = 0; from < 8; ++from) {
    const int to = (from + 1) % 8;
    std::string sent(4096, 'a');
    std::string received(4096, 'b');
    ASSERT_TRUE(rig.system->Read(from / 2, from % 2, kVmemBase, sent.data(), 4096));
    ASSERT_TRUE(rig.system->Read(to / 2, to % 2, kVmemBase + 8 * 4096, received.data(), 4096));
    EXPECT_TRUE(sent == received) << "from core " << from;
  }
}

TEST_P(RandomPrograms, NoSettingOfTheSimulationChangesACounter) {
  const auto run = [&](const std::function<void(SystemOptions&)>& change, Cycle pause_every = 0) {
    return InChildProcess([&] {
      SystemOptions options;
      change(options);
      Rig rig(code_, options, FourChips());
      RunLimits limits;
      if (pause_every > 0) limits.until = 0;
      while (rig.system->Run(limits) != RunState::kFinished) limits.until += pause_every;
      return TextOf(rig.system->outcome());
    });
  };
  const std::string plain = run([](SystemOptions&) {});
  DebugControl debug;
  EXPECT_EQ(run([](SystemOptions& options) { options.quantum_cycles = 0; }), plain);
  EXPECT_EQ(run([](SystemOptions& options) { options.quantum_cycles = 37; }, 501), plain);
  EXPECT_EQ(run([](SystemOptions& options) { options.reverse_build_order = true; }), plain);
  EXPECT_EQ(run([](SystemOptions& options) { options.timing_only = true; }), plain);
  EXPECT_EQ(run([](SystemOptions& options) { options.make_checker = MakeChecker; }), plain);
  EXPECT_EQ(run([&](SystemOptions& options) { options.debug = &debug; }), plain);
  EXPECT_NE(run([](SystemOptions& options) { options.jitter = {1, 500}; }), plain);
}

TEST(System, CountsPastThirtyTwoBits) {
  Rig rig("li t0, 5000000; 1: div t1, t0, t0; addi t0, t0, -1; bnez t0, 1b; rdcycle s1", {},
          {"v5e", {1, 1}, {"core.launch_ns=0", "scalar.divide_cycles=997"}});
  const Outcome outcome = rig.Run();
  // Two instructions load t0, and the last branch is not taken.
  constexpr Cycle kLoopEnd = 2 + Cycle{5000000} * 1000 - 1;
  EXPECT_EQ(rig.system->RegistersOf(0, 0).x[9], kLoopEnd);
  EXPECT_EQ(outcome.cycles, kLoopEnd + 4);
  EXPECT_EQ(outcome.chips[0].cores[0].queues[0].busy_cycles, outcome.cycles);
}

TEST(System, OrdersConsoleOutputByCycleChipAndCore) {
  SystemOptions options;
  options.reverse_build_order = true;
  Rig rig(R"(
      csrr t0, mhartid; addi t0, t0, 48; sb t0, -1(sp)
      only 2, 1f
      nop; nop; nop
  1:  li a0, 1; addi a1, sp, -1; li a2, 1; li a7, 64; ecall)",
          options, FourChips());
  rig.Run();
  EXPECT_EQ(rig.console, "01345672");
}

TEST(System, PollingOnACopyIntoScalarMemoryTakesTheSameCyclesWithAnyQuantum) {
  const auto run = [](Cycle quantum, bool reverse) {
    return InChildProcess([&] {
      SystemOptions options;
      options.max_cycles = 100000;
      options.quantum_cycles = quantum;
      options.reverse_build_order = reverse;
      Rig rig(R"(
          copy QUEUE_DMA0, source=HBM_BASE, destination=0x80000, row_bytes=4
          li t0, 0x80000
      1:  lw t1, 0(t0); beqz t1, 1b)",
              options);
      const uint32_t flag = 1;
      EXPECT_TRUE(rig.system->Write(0, 0, kHbmBase, &flag, sizeof flag));
      return TextOf(rig.Run());
    });
  };
  const std::string ahead = run(100000, false);
  EXPECT_THAT(ahead, testing::Not(HasSubstr("limit")));
  EXPECT_EQ(run(0, true), ahead);
}

TEST(System, AnswersTheHostsDoorbell) {
  Rig rig("wait 0, 1; signal 0, 9, 42, 0xffffff", {}, {"v5e", {1, 1}, {"core.launch_ns=0"}});
  rig.system->RingDoorbell(5000, 0, 0, 1);
  RunLimits limits;
  limits.pause_on_host_signal = true;
  ASSERT_EQ(rig.system->Run(limits), RunState::kHostSignal);
  const std::vector<HostSignal> signals = rig.system->TakeHostSignals();
  ASSERT_EQ(signals.size(), 1);
  EXPECT_EQ(signals[0].semaphore, 9);
  EXPECT_EQ(signals[0].count, 42);
  EXPECT_THAT(signals[0].cycle, AllOf(testing::Gt(5000), testing::Lt(5020)));
  EXPECT_EQ(rig.Run().failure_message, "");
}

TEST(System, RefusesAProgramThatDoesNotFit) {
  EXPECT_THAT(
      [] {
        Rig(".bss; .zero 0x200000", {}, {"v5e", {1, 1}, {"scalar.memory_kib=1024"}});
      },
      testing::ThrowsMessage<InputError>(HasSubstr("--set scalar.memory_kib=")));
}

TEST(System, FailuresNameChipCoreAndLine) {
  const struct {
    const char* code;
    const char* unit;
    const char* cause;
  } cases[] = {
      {".word 0xffffffff", "scalar", "illegal instruction 0xffffffff"},
      {"csrw cycle, t0", "scalar", "read-only"},
      {"csrr t0, 0x123", "scalar", "no CSR 0x123"},
      {"li t0, VMEM_BASE; ld t1, 0(t0)", "scalar", "only a copy reaches VMEM"},
      {"sd t0, -4(sp)", "scalar", "store of 8 bytes"},
      {"li t0, -4; jr t0", "scalar", "instruction fetch"},
      {"li t0, 2; lr.w t0, (t0)", "scalar", "misaligned"},
      {"li t0, 0x80000; jr t0", "scalar", "at 0x80000, where this jump leads"},
      {"j 1f; .section .last, \"ax\"; 1: nop; .text", "scalar", "the code ends at this line"},
      {"ebreak", "scalar", "no debugger"},
      {"li a7, 5; ecall", "scalar", "ecall 5"},
      {"li a0, 1; li a2, -1; li a7, 64; ecall", "scalar", "write call"},
      {"li a0, 3; li a7, 93; ecall", "scalar", "exit status 3"},
      {"wait 2, 1", "scalar", "no queue 2"},
      {"wait 0, 1, -1", "scalar", "count -1"},
      {"copy QUEUE_MXU0, row_bytes=0", "scalar", "needs a DMA queue"},
      {"li t0, 4; tpu.vector t0", "scalar", "not 8-byte aligned"},
      {"tpu.vector zero", "scalar", "no v.halt"},
      {"signal QUEUE_VECTOR, 1, 1, 9", "vector", "no peer 9"},
      {"wait QUEUE_MXU0, 0", "mxu0", "no semaphore 0"},
      {"copy QUEUE_DMA0, source=HBM_BASE-8, destination=VMEM_BASE, row_bytes=64", "dma0", "0x"},
      {"1: j 1b", "scalar", "limit of 50000 cycles"},
      {"wait 0, 7, 2", "scalar", "waits for 2 on semaphore 7, which has 0"},
      {".tpu.semaphore ready, 7; wait 0, ready", "scalar", "nothing in any queue signals ready"},
  };
  for (const auto& each : cases) {
    const std::string message = InChildProcess([&] {
      SystemOptions options;
      options.max_cycles = 50000;
      return Rig(std::string("only 5, exit\n") + each.code, options, FourChips())
          .Run()
          .failure_message;
    });
    EXPECT_THAT(message, AllOf(StartsWith(fmt::format("test.s:2: chip 2 core 1 {}, ", each.unit)),
                               HasSubstr(each.cause)));
  }
}

TEST(System, TheCycleLimitFindsACoreAtTheSameLineWithAnyQuantum) {
  const auto run = [](Cycle quantum) {
    return InChildProcess([&] {
      SystemOptions options;
      options.max_cycles = 200002;
      options.quantum_cycles = quantum;
      return TextOf(
          Rig("1: nop\nnop\nnop\nnop\nnop\nj 1b", options, {"v5e", {1, 1}, {"core.launch_ns=0"}})
              .Run());
    });
  };
  // A round takes 7 cycles, and 200002 = 7 * 28571 + 5.
  EXPECT_THAT(run(1000000), StartsWith("test.s:6:"));
  EXPECT_EQ(run(3), run(1000000));
}

TEST(System, ShowsADeadlocksCycleOfWaits) {
  Rig rig(R"(only 0, 1f
      wait QUEUE_VECTOR, 1
      signal QUEUE_VECTOR, 2, 1, 2
      j exit
  1:  wait QUEUE_MXU0, 2
      signal QUEUE_MXU0, 1, 1, 1)",
          {}, {"v5e", {2, 1}});
  const Outcome outcome = rig.Run();
  EXPECT_EQ(outcome.failure.value().kind, FailureKind::kDeadlock);
  EXPECT_THAT(outcome.failure_message,
              HasSubstr("in a cycle\n"
                        "  test.s:2: chip 0 core 0 vector waits for 1 on semaphore 1, which has 0; "
                        "chip 1 core 0 mxu0 would signal it at test.s:6\n"
                        "  test.s:5: chip 1 core 0 mxu0 waits for 1 on semaphore 2, which has 0; "
                        "chip 0 core 0 vector would signal it at test.s:3\n"));
}

}  // namespace
}  // namespace tpuvp
