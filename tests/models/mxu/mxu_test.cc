#include "models/mxu/mxu.h"

#include <gmock/gmock.h>

#include <cstring>

#include "models/arch/chip/chip_loader.h"
#include "models/arch/numerics/bits.h"
#include "models/mxu/matmul_check.h"
#include "tests/models/kernel/compute_bench/compute_bench.h"

namespace tpuvp {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using T = ElementType;

constexpr uint32_t kAcc = kVmemBase;
constexpr uint32_t kLhs = kVmemBase + (4 << 20);
constexpr uint32_t kRhs = kVmemBase + (8 << 20);

MatmulDescriptor Matmul(uint32_t m, uint32_t k, uint32_t n, T type = T::kBf16) {
  const auto pitch = [](uint32_t count, int bytes) { return static_cast<int32_t>(count * bytes); };
  return {
      kAcc, kLhs, kRhs, m,   k, n, pitch(n, 4), pitch(k, BytesOf(type)), pitch(n, BytesOf(type)),
      0,    0,    type, type};
}

// 128 x 128, with 64 cycles to load weights and ceil(254 / 3) = 85 to fill and drain.
ChipConfig Pipelined() {
  return LoadChip("v5e", {"mxu.weight_rows_per_cycle=2", "mxu.wavefront_cells_per_cycle=3"});
}

struct MxuBench {
  explicit MxuBench(const ChipConfig& config) : around("around", config) {
    around.Connect(mxu.vmem);
  }

  const Command& Issue(const MatmulDescriptor& matmul) { return core.Matmul(MxuQueue(0), matmul); }
  QueueCounters CountersAt(Cycle end) const { return mxu.CountersOf(MxuQueue(0), end); }

  ComputeBench around;
  Mxu mxu{"mxu", around.place(), around.chip, 0};
  UnitBench core{"core", mxu};
};

TEST(Mxu, BackToBackCommandsHideLoadingAndDraining) {
  MxuBench bench(Pipelined());
  const Command& first = bench.Issue(Matmul(200, 128, 128));
  const Command& padded = bench.Issue(Matmul(97, 3, 5));
  const Command& bytes = bench.Issue(Matmul(400, 128, 128, T::kI8));
  ASSERT_EQ(bench.around.Run(), "");
  EXPECT_EQ(first.end_cycle, 1 + 64 + 200 + 85);
  EXPECT_EQ(padded.end_cycle, first.end_cycle + 104);
  EXPECT_EQ(bytes.end_cycle, padded.end_cycle + 200);
  const Work work = bench.CountersAt(bytes.end_cycle).work;
  EXPECT_EQ(work.array_cycles, 200 + 104 + 200);
  EXPECT_EQ(work.macs, 600 * 128 * 128 + 97 * 3 * 5);
  EXPECT_EQ(work.padded_macs, 704 * 128 * 128);
}

TEST(Mxu, ShortCommandsWaitForTheirWeights) {
  MxuBench bench(Pipelined());
  bench.Issue(Matmul(8, 128, 128));
  bench.Issue(Matmul(8, 128, 128));
  const Command& third = bench.Issue(Matmul(8, 128, 128));
  ASSERT_EQ(bench.around.Run(), "");
  EXPECT_EQ(third.end_cycle, 1 + 3 * 64 + 8 + 85);
}

TEST(Mxu, EachPassWaitsForItsWeightsLikeACommand) {
  MxuBench bench(Pipelined());
  bench.Issue(Matmul(16, 128, 128, T::kI16));
  const Command& fifth_pass = bench.Issue(Matmul(8, 128, 128));
  ASSERT_EQ(bench.around.Run(), "");
  EXPECT_EQ(fifth_pass.end_cycle, 1 + 5 * 64 + 8 + 85);
}

TEST(Mxu, WithoutDoubleBufferingACommandTakesScaleSimsCycles) {
  MxuBench bench(LoadChip("v4", {"mxu.rows=32", "mxu.cols=16", "mxu.weight_double_buffering=false",
                                 "mxu.weight_rows_per_cycle=1", "mxu.granule_rows=1",
                                 "mxu.wavefront_cells_per_cycle=1"}));
  bench.Issue(Matmul(101, 32, 16));
  const Command& second = bench.Issue(Matmul(1, 5, 3));
  ASSERT_EQ(bench.around.Run(), "");
  const Cycle cycles = (2 * 32 + 16 + 101 - 2) + (2 * 32 + 16 + 1 - 2);
  EXPECT_EQ(second.end_cycle, 1 + cycles);
  EXPECT_EQ(bench.CountersAt(1000).busy_cycles, cycles);
  EXPECT_EQ(bench.CountersAt(1000).work.array_cycles, cycles);
}

TEST(Mxu, WritesItsResultWhenItEndsAndNamesTheFirstInfinity) {
  MxuBench bench(Pipelined());
  const Command& command = bench.Issue(Matmul(1, 1, 3, T::kF32));
  uint8_t* vmem = bench.around.Vmem();
  const float lhs = 0x1p100F;
  const float rhs[] = {0x1p-99F, 0x1p100F, 0x1p100F};
  std::memcpy(vmem + (kLhs - kVmemBase), &lhs, sizeof lhs);
  std::memcpy(vmem + (kRhs - kVmemBase), rhs, sizeof rhs);
  sc_core::sc_start(sc_core::sc_time::from_value(bench.around.run.clock.TicksAt(158)));
  EXPECT_EQ(ReadAs<float>(vmem), 0);
  ASSERT_EQ(bench.around.Run(), "");
  EXPECT_EQ(command.end_cycle, 158);
  EXPECT_EQ(ReadAs<float>(vmem), 2);
  EXPECT_THAT(bench.around.non_finite_addresses, ElementsAre(kAcc + 4));
}

TEST(Mxu, FaultsOnAFormatThatTheChipLacks) {
  MxuBench bench(LoadChip("v4"));
  bench.Issue(Matmul(8, 8, 8, T::kI4));
  EXPECT_THAT(bench.around.Run(), HasSubstr("this chip's MXU has no int4"));
}

TEST(MatmulTiming, EachFormatStreamsAtItsOwnRate) {
  const MxuConfig mxu = LoadChip("v6e", {"mxu.latch_cycles=0"}).mxu;
  for (const auto& [type, cycles] :
       {std::pair(T::kBf16, 512), {T::kF8E5M2, 512}, {T::kU8, 256}, {T::kI4, 128}}) {
    EXPECT_EQ(TimeMatmul(mxu, Matmul(1024, 256, 256, type)).array_cycles, cycles) << NameOf(type);
  }
}

TEST(Mxu, AnEmptyCommandEndsInItsTurnAndABadOneFaults) {
  MxuBench bench(Pipelined());
  const Command& first = bench.Issue(Matmul(8, 8, 8));
  const Command& empty = bench.Issue({});
  bench.core.IssueFrom(1000);
  bench.Issue(Matmul(8, 129, 8));
  EXPECT_EQ(bench.around.Run(), "matmul k is 129; this MXU takes at most 128");
  EXPECT_EQ(empty.end_cycle, first.end_cycle);
}

TEST(MatmulTiming, WideOperandsTakeOnePassForEachPairOfPieces) {
  const MxuConfig mxu = Pipelined().mxu;
  const auto cycles = [&](T lhs_type, T rhs_type, uint8_t f32_passes) {
    MatmulDescriptor matmul = Matmul(1000, 128, 128, lhs_type);
    matmul.rhs_type = rhs_type;
    matmul.f32_passes = f32_passes;
    return TimeMatmul(mxu, matmul).IntervalCycles();
  };
  EXPECT_EQ(cycles(T::kBf16, T::kBf16, 6), 1000);
  EXPECT_EQ(cycles(T::kF32, T::kF32, 1), 1000);
  EXPECT_EQ(cycles(T::kF32, T::kF32, 3), 3000);
  EXPECT_EQ(cycles(T::kF32, T::kF32, 6), 6000);
  EXPECT_EQ(cycles(T::kBf16, T::kF32, 6), 3000);
  EXPECT_EQ(cycles(T::kI16, T::kU8, 0), 1000);
  EXPECT_EQ(cycles(T::kI16, T::kU16, 0), 2000);
}

TEST(MatmulTiming, EachPassWaitsForItsWeightsToLatch) {
  const MxuConfig mxu = LoadChip("v5e", {"mxu.latch_cycles=20"}).mxu;
  EXPECT_EQ(TimeMatmul(mxu, Matmul(1000, 128, 128, T::kBf16)).array_cycles, 20 + 1000);
  EXPECT_EQ(TimeMatmul(mxu, Matmul(1000, 128, 128, T::kI16)).array_cycles, 4 * (20 + 500));
}

TEST(MatmulTiming, LongCommandsRunAtThePublishedPeaks) {
  const auto tera_ops = [](const char* name, T type) {
    const ChipConfig chip = LoadChip(name, {});
    const MatmulDescriptor matmul = Matmul(1 << 20, chip.mxu.rows, chip.mxu.cols, type);
    const double ops = 2.0 * matmul.m * matmul.k * matmul.n * chip.mxu.count * chip.core.count;
    return ops / TimeMatmul(chip.mxu, matmul).IntervalCycles() * chip.core.clock_mhz / 1e6;
  };
  EXPECT_NEAR(tera_ops("v4", T::kBf16), 275, 1);
  EXPECT_NEAR(tera_ops("v5e", T::kBf16), 197, 1);
  EXPECT_NEAR(tera_ops("v5e", T::kI8), 393, 1);
  EXPECT_NEAR(tera_ops("v5p", T::kBf16), 459, 1);
  EXPECT_NEAR(tera_ops("v6e", T::kBf16), 918, 1);
  EXPECT_NEAR(tera_ops("v6e", T::kI8), 1836, 2);
}

TEST(MatmulCheck, NamesTheFieldAtFault) {
  const auto fault = [](void (*change)(MatmulDescriptor&)) -> std::string {
    MatmulDescriptor matmul = Matmul(10, 8, 8);
    change(matmul);
    try {
      CheckMatmul(matmul, {1000, 128, 128}, 16 << 20);
    } catch (const Fault& error) {
      return error.what();
    }
    return "";
  };
  using D = MatmulDescriptor;
  EXPECT_THAT(fault([](D& d) { d.lhs_type = T::kF16; }), HasSubstr("lhs_type is f16"));
  EXPECT_THAT(fault([](D& d) { d.rhs_type = T{200}; }), HasSubstr("rhs_type is 200"));
  EXPECT_THAT(fault([](D& d) { d.rhs_type = T::kI8; }), HasSubstr("bf16 by i8"));
  EXPECT_THAT(fault([](D& d) { d.f32_passes = 2; }), HasSubstr("f32_passes is 2"));
  EXPECT_THAT(fault([](D& d) { d.accumulate = 2; }), HasSubstr("accumulate is 2"));
  EXPECT_THAT(fault([](D& d) { d.acc_pitch = -32; }), HasSubstr("acc is out of range"));
  EXPECT_EQ(fault([](D& d) { d.rhs = kVmemBase + (16 << 20) - 128; }), "");
  EXPECT_THAT(fault([](D& d) { d.rhs = kVmemBase + (16 << 20) - 127; }), HasSubstr("rhs is out"));
  // The last row lies inside, but the end of the group before it does not.
  EXPECT_THAT(fault([](D& d) {
                d.lhs_group_rows = 4;
                d.lhs_pitch = 7 << 19;
                d.lhs_group_pitch = 3 << 20;
              }),
              HasSubstr("lhs is out of range"));
}

}  // namespace
}  // namespace tpuvp
