#include "tests/models/scalar/machine/machine_rig.h"

namespace tpuvp {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

const std::string kInstall = "la t0, handler; csrw mtvec, t0\n";

struct ExceptionCase {
  const char* name;
  const char* set_up;
  const char* instruction;
  uint64_t cause;
  uint64_t value;
  const char* fault;
};

const ExceptionCase kExceptions[] = {
    {"Illegal", "", ".half 0", 2, 0, "illegal instruction"},
    {"NoCsr", "", "csrr a0, 0x180", 2, 0x18002573, "there is no CSR 0x180"},
    {"ReadOnlyCsr", "", "csrw hpmcounter4, zero", 2, 0xc0401073, "hpmcounter4 is read-only"},
    {"FloatsOff", "li t1, 3 << 13; csrc mstatus, t1", "fld f0, 0(sp)", 2, 0x00013007, "mstatus.FS"},
    {"ReservedRounding", "fsrmi 5", "fadd.s f0, f0, f0", 2, 0x00007053, "rounding mode"},
    {"Load", "li t1, VMEM_BASE", "lw a0, 4(t1)", 5, 0x40000004, "only a copy reaches VMEM"},
    {"StoreOverTheEnd", "", "sd a0, -4(sp)", 7, 4 << 20, "outside scalar memory"},
    {"MisalignedLr", "li t1, 0x8004", "lr.d a0, (t1)", 4, 0x8004, "misaligned"},
    {"MisalignedAmo", "li t1, 0x8002", "amoor.w a0, a0, (t1)", 6, 0x8002, "misaligned"},
    {"OtherClint", "li t1, CLINT_MSIP", "sw t1, 4(t1)", 7, 0x2000004, "no other core"},
    {"NoQueue", "li t1, 99", "tpu.signal t1, t1, t1", 2, 0x3063400b, "no queue 99"},
    {"NoSemaphore", "", "tpu.read a0, zero", 2, 0x0600550b, "no semaphore 0"},
    {"DescriptorOutside", "li t1, 1 << 40", "tpu.vector t1", 5, uint64_t{1} << 40, "descriptor"},
};

class Exceptions : public testing::TestWithParam<ExceptionCase> {};
INSTANTIATE_TEST_SUITE_P(Traps, Exceptions, testing::ValuesIn(kExceptions),
                         [](const auto& info) { return info.param.name; });

TEST_P(Exceptions, ReachTheHandlerWithCauseValueAndPlace) {
  MachineRig rig(kInstall + GetParam().set_up + "\nhere: " + GetParam().instruction + R"(
      .balign 4
  handler: csrr s2, mcause; csrr s3, mtval; csrr s4, mepc; la t0, here; sub s4, s4, t0)" +
                 kLeave);
  EXPECT_THAT(rig.Results(3), ElementsAre(GetParam().cause, GetParam().value, 0));
}

TEST_P(Exceptions, AreFaultsWithTheirLineWithoutOne) {
  MachineRig rig(std::string(GetParam().set_up) + "\n" + GetParam().instruction);
  EXPECT_THAT(rig.Run().failure_message,
              AllOf(HasSubstr("test.s:2:"), HasSubstr(GetParam().fault)));
}

TEST(Traps, StackTheInterruptEnableAndDoNotRetire) {
  MachineRig rig(kInstall + R"(
      csrsi mstatus, 8
      csrr a1, minstret; csrr a2, mcycle
      ecall
      csrr s4, minstret; csrr s5, mcycle; sub s4, s4, a1; sub s5, s5, a2
      csrr s3, mstatus)" +
                 kLeave + R"(
  handler: csrr s2, mstatus; csrr t0, mepc; addi t0, t0, 4; csrw mepc, t0; mret)");
  // FS is 1 and MPP 3. Seven instructions retire, and the trap and mret take 2 cycles each.
  EXPECT_THAT(rig.Results(4), ElementsAre(0x3880, 0x3888, 7, 1 + 2 + 4 + 2 + 1));
}

TEST(Traps, AHandlerThatCannotStartIsAFault) {
  MachineRig rig("li t0, 1 << 40; csrw mtvec, t0\necall");
  EXPECT_THAT(rig.Run().failure_message,
              AllOf(HasSubstr("test.s:2:"), HasSubstr("handler's first instruction"),
                    HasSubstr("mcause is 0xb")));
}

TEST(Traps, AnInterruptWithoutAHandlerIsAFault) {
  MachineRig rig("li t0, 1 << IRQ_TIMER; csrw mie, t0; csrsi mstatus, 8\nnop");
  EXPECT_THAT(rig.Run().failure_message, AllOf(HasSubstr("test.s:2:"), HasSubstr("interrupt 7")));
}

TEST(Traps, VectoredInterruptsComeByPriority) {
  MachineRig rig(R"(
      la t0, table + 1; csrw mtvec, t0
      li a0, CLINT_MSIP; li t0, 1; sw t0, (a0)
      li t0, 0x88; csrw mie, t0; csrr s3, mip
      csrsi mstatus, 8)" +
                 kLeave + R"(
  table: .rept 3; unimp; .endr; j software; .rept 3; unimp; .endr; j timer
  software: sw zero, (a0); j 1f
  timer: csrw mie, zero
  1:  csrr t0, mcause; slli s2, s2, 8; add s2, s2, t0; mret)");
  EXPECT_THAT(rig.Results(2), ElementsAre(kIrq + 0x0307, 0x88));
}

TEST(Traps, EndAReservation) {
  MachineRig rig(kInstall + R"(
      li a0, 0x8000; lr.w t0, (a0); sc.w s2, t0, (a0)
      lr.w t0, (a0); ecall
  back: sc.w s3, t0, (a0))" +
                 kLeave + "handler: la t0, back; csrw mepc, t0; mret");
  EXPECT_THAT(rig.Results(2), ElementsAre(0, 1));
}

TEST(Clint, TimeCanBeSetByHalves) {
  MachineRig rig("li a0, CLINT_MTIME; li t0, 5; sw t0, 4(a0); lw s2, 4(a0); rdtime s3");
  EXPECT_THAT(rig.Results(2), ElementsAre(5, (uint64_t{5} << 32) + 2 + 1 + 1 + 2));
}

TEST(Counters, CanBeWrittenAndInhibited) {
  MachineRig rig(R"(
      csrwi mcycle, 20; nop; csrr s2, cycle
      csrwi minstret, 9; csrwi mcountinhibit, 4; nop; csrr s3, minstret
      csrwi mcountinhibit, 0; nop; csrr s4, instret)");
  EXPECT_THAT(rig.Results(3), ElementsAre(21, 10, 11));
}

TEST(Counters, CountTheUnitsWorkAndStalls) {
  MachineRig rig(R"(
      .macro select n, event, queues=0; li t0, \event | (\queues) << 8; csrw mhpmevent\n, t0; .endm
      select 3, EVENT_MACS
      select 4, EVENT_COMMANDS, 1 << QUEUE_DMA0
      select 5, EVENT_BYTES_WRITTEN, 1 << QUEUE_DMA0
      select 6, EVENT_STALLED_CYCLES, 1 << QUEUE_MXU0
      select 7, EVENT_BUSY_CYCLES, 1 << QUEUE_MXU0
      select 8, EVENT_STALLED_CYCLES, 1 << QUEUE_SCALAR
      copy QUEUE_DMA0, destination=VMEM_BASE, row_bytes=4096, rank=1, count=[1], pad_before=[1], done_semaphore=1
      wait QUEUE_MXU0, 1
      matmul QUEUE_MXU0, acc=VMEM_BASE + 4096, lhs=VMEM_BASE, rhs=VMEM_BASE, m=3, k=5, n=7, acc_pitch=28, lhs_pitch=10, rhs_pitch=14, lhs_type=bf16, rhs_type=bf16
      signal QUEUE_MXU0, 2
      wait 0, 2
      csrr s2, hpmcounter3; csrr s3, hpmcounter4; csrr s4, hpmcounter5
      csrr s5, hpmcounter6; csrr s6, hpmcounter7; csrr s7, hpmcounter8)");
  const std::vector<uint64_t> counts = rig.Results(6);
  const std::vector<QueueCounters> queues = rig.system->outcome().chips[0].cores[0].queues;
  const QueueCounters& mxu = queues[2];
  ASSERT_EQ(mxu.queue, MxuQueue(0));
  ASSERT_GT(mxu.stalled_cycles, 0);
  EXPECT_THAT(counts, ElementsAre(3 * 5 * 7, 1, 4096, mxu.stalled_cycles, mxu.busy_cycles,
                                  queues[0].stalled_cycles));
}

const std::string kSemihost = R"(
    .macro host operation, parameter
    li a0, \operation; la a1, \parameter; slli zero, zero, 0x1f; ebreak; srai zero, zero, 7
    .endm
)";

TEST(HostCalls, SemihostingPrintsAndExitsThoughAHandlerIsInstalled) {
  MachineRig rig(kSemihost + kInstall + R"(
      host 0x04, text; host 0x03, text; host 0x05, write; mv s2, a0
      host 0x01, open; mv s3, a0; host 0x13, text; mv s4, a0
      host 0x18, leave
  handler: unimp
      .data
  write: .quad 2, text + 1, 2
  open: .quad text, 0, 3
  leave: .quad 0x20026, 0
  text: .asciz "abc")");
  // No file of the host's can be opened, and errno is EACCES.
  EXPECT_THAT(rig.Results(3), ElementsAre(0, UINT64_MAX, 13));
  EXPECT_EQ(rig.console, "abcabc");
}

TEST(HostCalls, ASemihostingPointerOutsideMemoryIsAFault) {
  MachineRig rig(kSemihost + kInstall + "host 0x04, 1 << 30\nhandler: nop");
  EXPECT_THAT(rig.Run().failure_message, HasSubstr("semihosting access of 1 bytes at 0x40000000"));
}

TEST(HostCalls, ToHostPrintsAndGivesAnExitStatus) {
  MachineRig rig(R"(
      li t0, 0x0101 << 48 | 'x'; sd t0, tohost, t1
      la t0, call; sd t0, tohost, t1; ld s2, fromhost
      li t0, 21 << 1 | 1; sw t0, tohost, t1
      .data
  tohost: .quad 0
  fromhost: .quad 0
  call: .quad 64, 1, text, 2
  text: .ascii "yz")");
  EXPECT_THAT(rig.Run().failure_message,
              AllOf(HasSubstr("test.s:4:"), HasSubstr("exit status 21")));
  EXPECT_EQ(rig.console, "xyz");
  EXPECT_EQ(rig.system->RegistersOf(0, 0).x[18], 1);
}

}  // namespace
}  // namespace tpuvp
