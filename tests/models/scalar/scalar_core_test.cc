#include "models/scalar/scalar_core.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "firmware/assembler/assembler.h"
#include "firmware/elf/elf_reader.h"
#include "models/arch/chip/chip_loader.h"
#include "models/arch/isa/commands/vector.h"

namespace tpuvp {
namespace {

using testing::ElementsAre;

constexpr int kA0 = 10;
constexpr const char* kExit = "\nli a0, 0\nli a7, 93\necall\n";

ChipConfig TestChip() {
  return LoadChip(
      "v5e", {"core.launch_ns=10", "core.clock_mhz=1000", "scalar.load_cycles=3",
              "scalar.multiply_cycles=4", "scalar.divide_cycles=20", "scalar.taken_branch_cycles=2",
              "scalar.command_cycles=1", "scalar.float_cycles=5", "scalar.float_divide_cycles=30"});
}

ProgramImage ProgramOf(const std::string& code) {
  return ReadElf(Assemble(".globl _start\n_start:\n" + code, "test.s"), "test.elf");
}

void RunToEbreak(Hart& hart) {
  for (hart.Run(kNever); hart.Fetch().code != ScalarCode("ebreak"); hart.Run(kNever)) {
    const Op op = hart.Fetch();
    const DataAccess access = hart.AccessOf(op);
    if (access.bytes > 0) {
      hart.TransferInMemory(op, access);
    } else {
      ASSERT_TRUE(hart.Compute(op));
    }
  }
}

// Runs code up to its first ebreak, with no kernel.
struct BareHart {
  explicit BareHart(const std::string& code) : image(ProgramOf(code), 1 << 20) {
    hart.registers.pc = image.entry();
  }
  void Run() { RunToEbreak(hart); }
  uint64_t a(int index) const { return hart.registers.x[kA0 + index]; }

  ChipConfig chip = TestChip();
  ScalarImage image;
  Hart hart{chip.scalar, image};
};

TEST(Hart, FollowsTheSpecificationAtTheEdgesOfArithmetic) {
  constexpr uint64_t kMin = uint64_t{1} << 63;
  constexpr uint64_t kOnes = ~uint64_t{0};
  constexpr uint64_t kWordMin = 0xffffffff80000000;
  const struct {
    const char* op;
    uint64_t a, b, result;
  } cases[] = {
      {"div", 7, 0, kOnes},
      {"div", kMin, kOnes, kMin},
      {"rem", kMin, kOnes, 0},
      {"rem", kOnes - 6, 2, kOnes},
      {"remu", 7, 0, 7},
      {"divw", 0x80000000, kOnes, kWordMin},
      {"divuw", 0x80000000, 1, kWordMin},
      {"remuw", 0x180000000, 0, kWordMin},
      {"mulh", kOnes, kOnes, 0},
      {"mulhu", kOnes, kOnes, kOnes - 1},
      {"mulhsu", kOnes, kOnes, kOnes},
      {"mulw", 0x10000, 0x8000, kWordMin},
      {"sra", kMin, 127, kOnes},
      {"srlw", kWordMin, 63, 1},
      {"sraw", 0x80000000, 31, kOnes},
      {"sllw", 1, 31, kWordMin},
      {"slt", kMin, 0, 1},
      {"sltu", kMin, 0, 0},
  };
  for (const auto& each : cases) {
    BareHart bare(fmt::format("{} a0, a1, a2\nebreak", each.op));
    bare.hart.registers.x[kA0 + 1] = each.a;
    bare.hart.registers.x[kA0 + 2] = each.b;
    bare.Run();
    EXPECT_EQ(bare.a(0), each.result) << each.op << " " << each.a << " " << each.b;
  }
}

TEST(Hart, ChargesEachKindOfInstruction) {
  BareHart bare(R"(
      li t0, 10
  1:  ld t1, 0(zero)
      sd t1, 8(zero)
      mul t1, t1, t1
      div t1, t1, t1
      addi t0, t0, -1
      bnez t0, 1b
      ebreak)");
  bare.Run();
  EXPECT_EQ(bare.hart.instructions, 61);
  EXPECT_EQ(bare.hart.cycle, 1 + 10 * (3 + 1 + 4 + 20 + 1) + 9 * 2 + 1);
}

TEST(Hart, ChargesFloatsAndAtomics) {
  BareHart bare(R"(
      fld fa0, 0(zero)
      fmadd.d fa0, fa0, fa0, fa0
      fcvt.s.d fa0, fa0
      fsqrt.s fa0, fa0
      fneg.s fa0, fa0
      fsw fa0, 0(zero)
      amoadd.w a0, a0, (zero)
      c.nop
      ebreak)");
  bare.Run();
  EXPECT_EQ(bare.hart.cycle, 3 + 5 + 5 + 30 + 1 + 1 + (3 + 1) + 1);
}

TEST(Hart, RunsAnInstructionThatCrossesPagesAndSeesItChange) {
  BareHart bare(R"(
      li t2, 2
      la t0, 1f
      j 1f
      .balign 4096
      .zero 4094
  1:  addi a0, a0, 1
      lh t1, 2(t0)
      addi t1, t1, 16 << 4
      sh t1, 2(t0)
      addi t2, t2, -1
      bnez t2, 1b
      ebreak)");
  bare.Run();
  EXPECT_EQ(bare.a(0), 1 + 17);
}

TEST(Hart, TakesBackWhatItSpeculated) {
  BareHart bare(R"(
      li t0, 0x8000
  1:  addi a0, a0, 1
      sd a0, 0(t0)
      addi t0, t0, 8
      j 1b)");
  bare.hart.Speculate(100000);
  ASSERT_GT(bare.a(0), 10000);
  // A turn takes 5 cycles, and the store of turn n starts in cycle 5 n - 3.
  bare.hart.RewindTo(5 * 700 - 3);
  EXPECT_EQ(bare.hart.cycle, 5 * 700 - 3);
  EXPECT_EQ(bare.a(0), 700);
  EXPECT_EQ(bare.hart.memory.At<uint64_t>(0x8000 + 8 * 698), 699);
  EXPECT_EQ(bare.hart.memory.At<uint64_t>(0x8000 + 8 * 699), 0);
  EXPECT_EQ(bare.hart.memory.At<uint64_t>(0x8000 + 8 * 9000), 0);
}

TEST(Hart, RunsAndAccessesAcrossPages) {
  BareHart bare(R"(
      li t0, 0x80ffd
      li t1, -0x123456789a
      sd t1, 0(t0)
      .rept 2500
      addi a1, a1, 1
      .endr
      ld a0, 0(t0)
      lb a2, 4(t0)
      addi zero, a1, 1
      mv a3, zero
      ebreak)");
  bare.Run();
  EXPECT_EQ(bare.a(0), -0x123456789a);
  EXPECT_EQ(bare.a(1), 2500);
  EXPECT_EQ(bare.a(2), -0x13);
  EXPECT_EQ(bare.a(3), 0);
}

TEST(Hart, SeesItsOwnChangesToCodeWhileOtherCoresDoNot) {
  BareHart bare(R"(
      li t2, 3
      la t0, 1f
  1:  addi a0, a0, 1
      lw t1, 0(t0)
      add t1, t1, a1
      sw t1, 0(t0)
      addi t2, t2, -1
      bnez t2, 1b
      ebreak)");
  // Adds 16 to the immediate each time round.
  bare.hart.registers.x[kA0 + 1] = 16 << 20;
  bare.Run();
  EXPECT_EQ(bare.a(0), 1 + 17 + 33);

  Hart other(bare.chip.scalar, bare.image);
  other.registers.pc = bare.image.entry();
  RunToEbreak(other);
  EXPECT_EQ(other.registers.x[kA0], 3);
}

// Ends each entry 100 cycles after it arrives, and grants each wait after 40.
class FakeUnits : public Block {
 public:
  FakeUnits(const sc_core::sc_module_name& name, ScalarCore& core) : Block(name, core.place()) {
    core.Connect(commands_, kVectorQueue, kFirstDmaQueue - kVectorQueue);
    core.semaphores.bind(semaphores_);
  }

  std::vector<Cycle> arrivals;
  std::vector<Command> commands;

 private:
  Cycle Step(Cycle now) override {
    while (commands_.inbox().HasDue(now)) {
      Entry* entry = commands_.inbox().Pop().entry;
      arrivals.push_back(now);
      if (entry->is_command()) commands.push_back(entry->command());
      commands_.Send({entry}, now + 100);
    }
    for (; semaphores_.inbox().HasDue(now); semaphores_.inbox().Pop()) {
      semaphores_.Send({kScalarQueue, StallOn(UnitNamed("dma"))}, now + 40);
    }
    return kNever;
  }

  Target<Issue, Credit> commands_{"commands", *this};
  Target<SyncRequest, Grant> semaphores_{"semaphores", *this};
};

struct CoreRig {
  CoreRig(const std::string& code, Cycle quantum)
      : image(ProgramOf(code), 1 << 20), setup{&image, quantum} {
    run.queue_depth = 2;
    core.Launch(0);
    sc_core::sc_start();
  }
  Cycle StalledOn(StallReason reason) const {
    return core.Counters(*core.exit_cycle()).stall_cycles[static_cast<int>(reason)];
  }

  ChipConfig chip = TestChip();
  RunContext run{1000};
  ScalarImage image;
  ScalarSetup setup;
  ScalarCore core{"core", {&run}, chip, {}, setup, {}};
  FakeUnits units{"units", core};
};

class AnyQuantum : public testing::TestWithParam<Cycle> {};
INSTANTIATE_TEST_SUITE_P(ScalarCore, AnyQuantum, testing::Values(0, 100000));

TEST_P(AnyQuantum, StallsWhileAQueueIsFullAndExitsOnceAllAreEmpty) {
  CoreRig rig(std::string(R"(
      li t0, 1
      tpu.signal t0, t0, t0
      tpu.signal t0, t0, t0
      tpu.signal t0, t0, t0)") +
                  kExit,
              GetParam());
  // The launch takes 10 cycles. The first entry's credit comes in 112, and the last one's in 213.
  EXPECT_THAT(rig.units.arrivals, ElementsAre(12, 13, 113));
  EXPECT_EQ(rig.core.exit_cycle(), 213);
  EXPECT_EQ(rig.StalledOn(StallReason::kQueueFull), 112 - 13);
  EXPECT_EQ(rig.StalledOn(StallReason::kDraining), 213 - 116);
  EXPECT_EQ(rig.core.Counters(213).busy_cycles, 7);
}

TEST_P(AnyQuantum, AWaitOnQueueZeroBlocksTheCore) {
  CoreRig rig(std::string(R"(
      li t0, 1
      rdcycle a1
      tpu.wait zero, t0, t0
      rdcycle a2
      rdinstret a3)") +
                  kExit,
              GetParam());
  const auto& x = rig.core.hart().registers.x;
  EXPECT_THAT((std::array{x[kA0 + 1], x[kA0 + 2], x[kA0 + 3]}), ElementsAre(11, 13 + 40, 4));
  EXPECT_EQ(rig.StalledOn(StallOn(UnitNamed("dma"))), 40);
}

TEST_P(AnyQuantum, CopiesADescriptorAndItsProgramAtIssue) {
  CoreRig rig(std::string(R"(
      la t0, descriptor
      la t1, program
      li t2, 77
      csrwi region, 5
      tpu.vector t0
      sw t2, VECTOR_EXTENT(t0)
      tpu.vector t0
      sw t2, 4(t1)
      tpu.vector t0)") +
                  kExit + R"(
      .data
      .balign 8
  descriptor: .tpu.vector program=program, rank=1, extent=[3]
  program:
      v.move v1, 9
      v.halt)",
              GetParam());
  const std::vector<Command>& commands = rig.units.commands;
  ASSERT_EQ(commands.size(), 3);
  EXPECT_EQ(commands[0].region, 5);
  EXPECT_EQ(commands[0].Read<VectorDescriptor>().extent[0], 3);
  EXPECT_EQ(commands[1].Read<VectorDescriptor>().extent[0], 77);
  EXPECT_EQ(commands[0].program, commands[1].program);
  EXPECT_EQ(commands[1].program->front() >> 32, 9);
  EXPECT_EQ(commands[2].program->front() >> 32, 77);
}

}  // namespace
}  // namespace tpuvp
