#include <fmt/core.h>

#include "tests/models/scalar/machine/machine_rig.h"

namespace tpuvp {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

// One line.
std::string Enable(const char* interrupts) {
  return fmt::format("la t0, handler; csrw mtvec, t0; li t0, {}; csrw mie, t0; csrsi mstatus, 8\n",
                     interrupts);
}
std::string Watch(int semaphore, int level) {
  return fmt::format("li t0, {}; li t1, {}; tpu.watch t0, t1\n", semaphore, level);
}
const std::string kTimerAt5000 = "li t0, 5000; li t1, CLINT_MTIMECMP; sd t0, (t1)\n";

class AnyQuantum : public testing::TestWithParam<Cycle> {};
INSTANTIATE_TEST_SUITE_P(Interrupts, AnyQuantum, testing::Values(1, 100000));

// Its turns take 5 cycles, from the cycle in s3 on. The handler starts 2 cycles after the
// interrupt.
const std::string kCountTurns = R"(
      li a0, 0x9000; csrr s3, mcycle
  1:  addi s4, s4, 1; sd s4, (a0); addi a0, a0, 8; j 1b
  handler: csrr s2, mcycle; csrr s5, mcause; ld s6, 16(a0))";

void ExpectInterruptIn(Cycle cycle, uint64_t cause, const std::vector<uint64_t>& results) {
  const Cycle loop_start = results[1] + 1;
  // The last cycle of a turn is the second of its jump.
  const Cycle taken = cycle + ((cycle - loop_start) % 5 == 4);
  EXPECT_THAT(results, ElementsAre(taken + 2, loop_start - 1, (taken - loop_start + 4) / 5,
                                   kIrq + cause, 0));
}

TEST_P(AnyQuantum, TheTimerInterruptsALoopInItsCycle) {
  MachineRig rig(kTimerAt5000 + Enable("1 << IRQ_TIMER") + kCountTurns + kLeave, GetParam());
  ExpectInterruptIn(5000, 7, rig.Results(5));
}

TEST_P(AnyQuantum, ADoorbellInterruptsALoopACycleAfterItRings) {
  MachineRig rig(
      Watch(3, 2) + Enable("1 << IRQ_SEMAPHORE") + kCountTurns + "\nwait 0, 3, 2" + kLeave,
      GetParam());
  rig.system->RingDoorbell(2000, 0, 0, 3);
  rig.system->RingDoorbell(7003, 0, 0, 3);
  ExpectInterruptIn(7004, 16, rig.Results(5));
}

TEST_P(AnyQuantum, WfiSleepsUntilAMaskedInterruptIsPending) {
  MachineRig rig(kTimerAt5000 + Watch(3, 1) + R"(
      li t0, 1 << IRQ_TIMER; csrw mie, t0; wfi; csrr s2, mcycle
      li t0, 1 << IRQ_SEMAPHORE; csrw mie, t0; wfi; csrr s3, mcycle
      csrr s4, irq_semaphore; wait 0, 3; csrr s5, irq_semaphore)",
                 GetParam());
  rig.system->RingDoorbell(900000, 0, 0, 3);
  EXPECT_THAT(rig.Results(4), ElementsAre(5000, 900001, 3, 0));
  EXPECT_LT(rig.system->InstructionsOf(0, 0), 30);
}

TEST_P(AnyQuantum, AnInterruptBreaksIntoAWaitWhichThenRunsAgain) {
  MachineRig rig(kTimerAt5000 + Enable("1 << IRQ_TIMER") + R"(
      li a0, 4; li a1, 1
  here: tpu.wait zero, a0, a1)" +
                     kLeave + R"(
  handler: csrr s2, mcycle; csrr s3, mepc; la t0, here; sub s3, s3, t0
      csrw mie, zero; signal 0, 4; mret)",
                 GetParam());
  // To withdraw the wait takes a cycle each way.
  EXPECT_THAT(rig.Results(2), ElementsAre(5000 + 2 + 2, 0));
}

TEST_P(AnyQuantum, AnInterruptBreaksIntoAStallOnAFullQueue) {
  MachineRig rig(kTimerAt5000 + Enable("1 << IRQ_TIMER") + ".rept 5; wait QUEUE_VECTOR, 4; .endr" +
                     kLeave +
                     "handler: csrr s2, mcycle; csrw mie, zero; li a0, 4; li a1, 5; tpu.signal "
                     "zero, a0, a1; mret",
                 GetParam());
  EXPECT_THAT(rig.Results(1), ElementsAre(5000 + 2));
}

TEST(Interrupts, ASleepThatNothingEndsIsADeadlock) {
  MachineRig rig(Watch(3, 2) + "li t0, 1 << IRQ_SEMAPHORE; csrw mie, t0; signal 0, 3\nwfi");
  EXPECT_THAT(
      rig.Run().failure_message,
      AllOf(HasSubstr("deadlock"), HasSubstr("test.s:3: chip 0 core 0 scalar sleeps in wfi"),
            HasSubstr("2 on semaphore 3, which has 1")));
}

TEST(Interrupts, ATimerThatIsNeverDueWakesNothing) {
  MachineRig rig(
      "li t0, -1; li t1, CLINT_MTIMECMP; sd t0, (t1); li t0, 1 << IRQ_TIMER; csrw mie, t0; wfi");
  EXPECT_THAT(rig.Run().failure_message, AllOf(HasSubstr("deadlock"), HasSubstr("mie is 0x80")));
}

// Chips that run ahead of the kernel each have an agenda.
TEST(Interrupts, FromAnotherChipComeInTheSameCycleHoweverTheRunIsCut) {
  const std::string code = Watch(3, 1) + Enable("1 << IRQ_SEMAPHORE") + R"(
      only 1, 2f
      li t0, 900; 3: addi t0, t0, -1; bnez t0, 3b
      signal 0, 3, 1, 1)" + kLeave +
                           "2: only 0, 4f" + kCountTurns + "\nwait 0, 3\n4:" + kLeave;
  const auto run = [&](Cycle quantum, int run_ahead_from_chips) {
    return InChildProcess([&] {
      SystemOptions options;
      options.quantum_cycles = quantum;
      options.run_ahead_from_chips = run_ahead_from_chips;
      Rig rig(code, options, {"v5e", {2, 2}});
      const Outcome outcome = rig.Run();
      return fmt::format("{}{} cycles, {} turns", outcome.failure_message, outcome.cycles,
                         rig.system->RegistersOf(0, 0).x[20]);
    });
  };
  const std::string in_step = run(0, 100);
  EXPECT_THAT(in_step, testing::MatchesRegex("[0-9]+ cycles, [0-9]{3,} turns"));
  EXPECT_EQ(run(100000, 100), in_step);
  EXPECT_EQ(run(777, 1), in_step);
}

TEST_P(AnyQuantum, SemaphoresAreReadAndTriedInTwoCycles) {
  MachineRig rig(R"(
      signal 0, 5, 3
      li a0, 5; li a1, 2; csrr a2, mcycle
      tpu.read s2, a0; tpu.try s3, a0, a1; tpu.try s4, a0, a1; tpu.read s5, a0
      csrr s6, mcycle; sub s6, s6, a2; wait 0, 5)",
                 GetParam());
  EXPECT_THAT(rig.Results(5), ElementsAre(3, 1, 0, 1, 1 + 4 * 2));
}

const std::string kFill =
    "copy QUEUE_DMA0, destination=0x9000, row_bytes=8, rank=1, count=[1], pad_before=[1], fill=7, "
    "done_semaphore=1\n"
    "li a0, 1; li a1, 0x9000\n";

TEST(Polling, ATryThatSucceedsOrdersTheCopy) {
  MachineRig rig(kFill + "1: tpu.try t0, a0, a0; beqz t0, 1b; lw s2, (a1)");
  EXPECT_THAT(rig.Results(1), ElementsAre(7));
}

TEST(Polling, AReadOrdersItTooAndLeavesTheCountForAnotherQueue) {
  MachineRig rig(R"(
      wait QUEUE_VECTOR, 2; wait QUEUE_VECTOR, 1; increment VMEM_BASE, VMEM_BASE, 2
      copy QUEUE_DMA0 + 1, destination=VMEM_BASE, row_bytes=8, rank=1, count=[1], pad_before=[1], done_semaphore=1
      li a0, 1
  1:  tpu.read t0, a0; beqz t0, 1b)");
  rig.system->RingDoorbell(50000, 0, 0, 2);
  EXPECT_EQ(rig.Run().failure_message, "");
}

TEST(Polling, AReadOfTooLittleOrdersNothing) {
  MachineRig rig(kFill + R"(tpu.read t0, a0; tpu.try t0, a0, a0
      li t0, 9000; 1: addi t0, t0, -1; bnez t0, 1b
      lw s2, (a1); wait 0, 1)");
  EXPECT_THAT(rig.Run().failure_message, AllOf(HasSubstr("test.s:5:"), HasSubstr("race")));
}

const std::string kBadCopy =
    "copy QUEUE_DMA0 + 1, source=1 << 50, destination=VMEM_BASE, row_bytes=8, done_semaphore=2\n";
const std::string kReadAndClear = R"(
  handler: csrr s2, mcause; csrr s3, fault_cause; csrr s4, fault_queue
      csrr t0, fault_pc; lw s5, (t0); csrr t0, fault_descriptor; ld s6, (t0)
      csrw fault_cause, zero; csrr s7, fault_cause; mret)";

TEST_P(AnyQuantum, AHandlerReadsACopysFaultAndTheQueueGoesOn) {
  MachineRig rig(Enable("1 << IRQ_FAULT") + kBadCopy + R"(
      copy QUEUE_DMA0 + 1, destination=0x9000, row_bytes=8, rank=1, count=[1], pad_before=[1], fill=7, done_semaphore=1
      wait 0, 2; wait 0, 1; li t0, 0x9000; lw s8, (t0))" +
                     kLeave + kReadAndClear,
                 GetParam());
  constexpr uint32_t kTpuDmaT3T4 = 0x01de200b;
  EXPECT_THAT(rig.Results(7),
              ElementsAre(kIrq + 17, 2, DmaQueue(1), kTpuDmaT3T4, uint64_t{1} << 50, 0, 7));
}

TEST(UnitFaults, ACopyCannotReachScalarMemoryWhereItIsNot) {
  MachineRig rig("copy QUEUE_DMA0, source=0x80001000, destination=VMEM_BASE, row_bytes=8");
  EXPECT_THAT(rig.Run().failure_message,
              HasSubstr("0x80001000 is out of range of scalar memory, which starts at 0x0"));
}

TEST(UnitFaults, OfAnMxuNameTheDescriptor) {
  MachineRig rig(Enable("1 << IRQ_FAULT") + "matmul QUEUE_MXU0, m=1, k=1, n=1, accumulate=7\n" +
                 "signal QUEUE_MXU0, 1; wait 0, 1" + kLeave + kReadAndClear);
  EXPECT_THAT(rig.Results(3), ElementsAre(kIrq + 17, 1, MxuQueue(0)));
}

TEST(UnitFaults, ASemaphoreThatDoesNotExistCanBeSurvivedToo) {
  MachineRig rig(Enable("1 << IRQ_FAULT") + "copy QUEUE_DMA0, done_semaphore=65535\n" +
                 "signal QUEUE_DMA0, 1; wait 0, 1" + kLeave + kReadAndClear);
  EXPECT_THAT(rig.Results(3), ElementsAre(kIrq + 17, 1, DmaQueue(0)));
}

TEST(UnitFaults, OneThatIsNotClearedFailsTheExit) {
  MachineRig rig("li t0, 1 << IRQ_FAULT; csrw mie, t0\n" + kBadCopy);
  EXPECT_THAT(rig.Run().failure_message,
              AllOf(HasSubstr("test.s:2: chip 0 core 0 dma1"), HasSubstr("bad copy")));
}

TEST(UnitFaults, OneThatIsNotClearedExplainsADeadlock) {
  MachineRig rig("li t0, 1 << IRQ_FAULT; csrw mie, t0\n" + kBadCopy + "wait 0, 2");
  EXPECT_THAT(
      rig.Run().failure_message,
      AllOf(HasSubstr("deadlock"), HasSubstr("test.s:2: chip 0 core 0 dma1 has stopped at a fault"),
            HasSubstr("bad copy")));
}

}  // namespace
}  // namespace tpuvp
