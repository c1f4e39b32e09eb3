#include "models/mxu/systolic_array.h"

#include <gmock/gmock.h>

#include <cstring>
#include <map>
#include <random>

#include "models/arch/chip/chip_loader.h"
#include "models/mxu/mxu.h"
#include "tests/models/kernel/compute_bench/compute_bench.h"

namespace tpuvp {
namespace {

using testing::ElementsAre;
using testing::Pair;
using T = ElementType;

constexpr int kJobs = 24;
constexpr int kMatrixBytes = 4096;

// Keeps what the bottom right cell of a 2 x 2 array does.
struct Corner : ArrayListener {
  void OnWeight(Cycle cycle, int row, int col, bool, double weight) override {
    if (row == 1 && col == 1) weights[cycle] = weight;
  }
  void OnProduct(Cycle cycle, int row, int col, int, double activation, double sum) override {
    if (row == 1 && col == 1) products[cycle] = {activation, sum};
  }
  void OnIdle(Cycle cycle, int row, int col, int lane) override {
    OnProduct(cycle, row, col, lane, 0, 0);
  }
  void OnResult(Cycle cycle, int, int, double result) override { results[cycle].push_back(result); }

  std::map<Cycle, double> weights;
  std::map<Cycle, std::pair<double, double>> products;
  std::map<Cycle, std::vector<double>> results;
};

VmemReader ReaderOf(const uint8_t* vmem) {
  return [vmem](int64_t address, uint8_t* to, int64_t bytes) {
    std::memcpy(to, vmem + (address - kVmemBase), bytes);
  };
}

TEST(SystolicArray, ATwoByTwoProductRunsAsOnPaper) {
  const uint8_t vmem[] = {1, 2, 3, 4, 5, 6, 7, 8};  // [1 2; 3 4] x [5 6; 7 8]
  const MatmulDescriptor matmul = {kVmemBase, kVmemBase, kVmemBase + 4, 2,     2, 2, 8, 2, 2,
                                   0,         0,         T::kI8,        T::kI8};
  Corner corner;
  SystolicArray array(LoadChip("scalesim", {"mxu.rows=2", "mxu.cols=2"}).mxu, corner);
  const auto job =
      std::make_shared<ArrayJob>(ArrayJob{matmul, 10, ArrayOperands(matmul, ReaderOf(vmem))});
  array.Submit(job);
  array.RunUntil(16);

  // Two cycles load the weights, and everything reaches the corner two cycles after it enters.
  EXPECT_THAT(corner.weights, ElementsAre(Pair(13, 8)));
  EXPECT_THAT(corner.products,
              ElementsAre(Pair(14, Pair(2, 22)), Pair(15, Pair(4, 50)), Pair(16, Pair(0, 0))));
  EXPECT_THAT(corner.results, ElementsAre(Pair(13, ElementsAre(19)), Pair(14, ElementsAre(22, 43)),
                                          Pair(15, ElementsAre(50))));
  EXPECT_EQ(job->end_cycle, 16);
  EXPECT_FALSE(array.is_active());
}

class AgainstTheMxu : public testing::TestWithParam<unsigned> {
 protected:
  uint32_t UpTo(int64_t most) { return engine_() % (most + 1); }
  template <typename Item>
  Item OneOf(std::initializer_list<Item> items) {
    return items.begin()[UpTo(items.size() - 1)];
  }

  ChipConfig RandomChip() {
    ChipConfig chip = LoadChip("v5e", {});
    MxuConfig& mxu = chip.mxu;
    mxu.rows = 1 + UpTo(15);
    mxu.cols = 1 + UpTo(15);
    mxu.weight_double_buffering = GetParam() % 4 != 0;
    for (double& rate : mxu.rows_per_cycle) rate = OneOf({0.3, 1.0, 1.0, 1.5, 2.0, 8.0});
    mxu.weight_rows_per_cycle = OneOf({0.7, 1.0, 2.0, 6.0});
    mxu.wavefront_cells_per_cycle = OneOf({0.4, 1.0, 2.5, 3.0, 100.0});
    mxu.granule_rows = OneOf({1, 3, 8});
    mxu.latch_cycles = OneOf({0, 1, 5});
    return chip;
  }

  // Each job has its own acc, lhs and rhs.
  MatmulDescriptor RandomMatmul(const MxuConfig& mxu, uint32_t job) {
    const uint32_t acc = kVmemBase + job * 3 * kMatrixBytes;
    MatmulDescriptor matmul = {acc,
                               acc + kMatrixBytes,
                               acc + 2 * kMatrixBytes,
                               UpTo(24),
                               1 + UpTo(mxu.rows - 1),
                               1 + UpTo(mxu.cols - 1),
                               64,
                               96,
                               64};
    const std::vector<T> types = OneOf<std::vector<T>>({{T::kBf16, T::kF32, T::kF32},
                                                        {T::kBf16, T::kF32},
                                                        {T::kF8E4M3, T::kF8E5M2},
                                                        {T::kI8, T::kU8, T::kI16, T::kU16},
                                                        {T::kI4, T::kU4}});
    matmul.lhs_type = types[UpTo(types.size() - 1)];
    matmul.rhs_type = types[UpTo(types.size() - 1)];
    matmul.accumulate = UpTo(1);
    matmul.transpose_lhs = UpTo(1);
    matmul.transpose_rhs = UpTo(1);
    matmul.f32_passes = OneOf({1, 3, 6});
    return matmul;
  }

  // Mostly near 1 as f32 and as bf16, so that every term matters to a sum; now and then any bits.
  std::vector<uint8_t> RandomVmem() {
    std::vector<uint8_t> bytes(kJobs * 3 * kMatrixBytes);
    for (size_t i = 0; i < bytes.size(); ++i) {
      bytes[i] = i % 2 == 1 && UpTo(30) != 0 ? OneOf({0x3e, 0x3f, 0x40, 0xbf, 0xc0}) : UpTo(255);
    }
    return bytes;
  }

  std::mt19937 engine_{GetParam()};
};

TEST_P(AgainstTheMxu, ResultsAndCyclesAreEqual) {
  ComputeBench around("around", RandomChip());
  Mxu mxu("mxu", around.place(), around.chip, 0);
  UnitBench core("core", mxu);
  around.Connect(mxu.vmem);
  const std::vector<uint8_t> before = RandomVmem();
  std::memcpy(around.Vmem(), before.data(), before.size());

  Corner corner;
  SystolicArray array(around.chip.mxu, corner);
  std::vector<std::pair<const Command*, std::shared_ptr<ArrayJob>>> pairs;
  for (int i = 0; i < kJobs; ++i) {
    const MatmulDescriptor matmul = RandomMatmul(around.chip.mxu, i);
    // The array is told only when the command reaches the queue, not when the MXU starts it.
    const auto job = std::make_shared<ArrayJob>(ArrayJob{matmul, 1});
    if (matmul.m > 0) job->operands.emplace(matmul, ReaderOf(before.data()));
    array.Submit(job);
    pairs.emplace_back(&core.Matmul(MxuQueue(0), matmul), job);
  }
  ASSERT_EQ(around.Run(), "");
  array.RunUntil(kNever);

  for (const auto& [command, job] : pairs) {
    SCOPED_TRACE(Describe(*command));
    ASSERT_EQ(job->start_cycle, command->start_cycle);
    if (!job->operands) continue;
    ASSERT_EQ(job->end_cycle, command->end_cycle);
    ASSERT_EQ(job->results, ReadAcc(job->matmul, ReaderOf(around.Vmem())));
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, AgainstTheMxu, testing::Range(0U, 40U));

}  // namespace
}  // namespace tpuvp
