#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "models/arch/chip/chip_loader.h"
#include "models/arch/isa/memory_map.h"
#include "models/arch/numerics/bits.h"
#include "models/arch/timing/mxu_design.h"
#include "models/kernel/failure.h"
#include "models/mxu/matmul_check.h"
#include "support/input_error.h"

namespace tpuvp {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using T = ElementType;

constexpr uint32_t kAcc = 0;
constexpr uint32_t kLhs = 1024;
constexpr uint32_t kRhs = 2048;
constexpr int32_t kPitch = 33;
constexpr int64_t kVmemBytes = 4096;

MatmulDescriptor Product(T lhs_type, T rhs_type, uint32_t m, uint32_t k, uint32_t n) {
  constexpr auto kBase = static_cast<uint32_t>(kVmemBase);
  return {kBase + kAcc, kBase + kLhs, kBase + kRhs, m, k, n, kPitch, kPitch, kPitch, 0, 0,
          lhs_type,     rhs_type};
}

// What the cells see of an element: only its highest byte has a sign.
int64_t ByteOf(T type, const uint8_t* matrix, bool transposed, int64_t row, int64_t col, int byte) {
  if (transposed) std::swap(row, col);
  const int value = matrix[row * kPitch + col * BytesOf(type) + byte];
  return IsSigned(type) && byte + 1 == BytesOf(type) && value > 127 ? value - 256 : value;
}

// As the array does it: a column's sum for each pair of bytes, shifted and added.
uint64_t RebuiltSum(const MatmulDescriptor& d, const uint8_t* vmem, int64_t row, int64_t col) {
  uint64_t total = 0;
  for (int i = 0; i < BytesOf(d.lhs_type); ++i) {
    for (int j = 0; j < BytesOf(d.rhs_type); ++j) {
      int64_t sum = 0;
      for (int64_t depth = 0; depth < d.k; ++depth) {
        sum += ByteOf(d.lhs_type, vmem + kLhs, d.transpose_lhs != 0, row, depth, i) *
               ByteOf(d.rhs_type, vmem + kRhs, d.transpose_rhs != 0, depth, col, j);
      }
      total += static_cast<uint64_t>(sum) << 8 * (i + j);
    }
  }
  return total;
}

uint64_t StoredSum(const MatmulDescriptor& d, const uint8_t* vmem, int64_t row, int64_t col) {
  const uint8_t* low = vmem + kAcc + row * kPitch + col * 4;
  return uint64_t{ReadAs<uint32_t>(low + int64_t{d.m} * kPitch)} << 32 | ReadAs<uint32_t>(low);
}

class MultiPrecision : public testing::Test {
 protected:
  void Check(const MatmulDescriptor& d) const {
    CheckMatmul(d, design_.Limits(chip_.mxu, d.rhs_type), kVmemBytes, design_.WidestIntegerBytes());
  }

  void ExpectRebuilt(const MatmulDescriptor& d, const std::vector<uint8_t>& before) const {
    Check(d);
    std::vector<uint8_t> after = before;
    ASSERT_TRUE(design_.Multiply(chip_.mxu, d, after.data()));
    for (int64_t row = 0; row < d.m; ++row) {
      for (int64_t col = 0; col < d.n; ++col) {
        const uint64_t start = d.accumulate ? StoredSum(d, before.data(), row, col) : 0;
        ASSERT_EQ(StoredSum(d, after.data(), row, col),
                  start + RebuiltSum(d, before.data(), row, col))
            << NameOf(d.lhs_type) << " by " << NameOf(d.rhs_type);
      }
    }
  }

  const ChipConfig chip_ = LoadChip("v4", {"mxu.design=multi_precision"});
  const MxuDesign& design_ = DesignOf(chip_.mxu);
};

TEST_F(MultiPrecision, SumsAreTheShiftedSumsOfBytes) {
  constexpr T kTypes[] = {T::kI32, T::kU32, T::kI16, T::kU16, T::kI8, T::kU8};
  std::mt19937 engine(1);
  const auto extent = [&] { return static_cast<uint32_t>(1 + engine() % 8); };
  for (int i = 0; i < 400; ++i) {
    MatmulDescriptor d = Product(kTypes[engine() % 2], kTypes[engine() % 6], 0, 0, 0);
    if (i % 2 == 1) std::swap(d.lhs_type, d.rhs_type);
    for (uint32_t* size : {&d.m, &d.k, &d.n}) *size = extent();
    for (uint8_t* flag : {&d.accumulate, &d.transpose_lhs, &d.transpose_rhs}) *flag = engine() % 2;
    std::vector<uint8_t> vmem(kVmemBytes, 0xff);
    if (i % 5 != 0) std::generate(vmem.begin(), vmem.end(), [&] { return engine() & 0xff; });
    ExpectRebuilt(d, vmem);
  }
}

// v4 loads weights in 8 cycles, streams a row of bytes in each, and drains in 85.
TEST_F(MultiPrecision, TakesACycleForEachByteOfARowAndOneForItsLastRow) {
  const MatmulTiming wide_lhs = TimeMatmul(chip_.mxu, Product(T::kU32, T::kU8, 25, 128, 128));
  EXPECT_EQ(wide_lhs.array_cycles, 104);
  EXPECT_EQ(wide_lhs.LatencyCycles(), 8 + 104 + 85 + 1);
  EXPECT_EQ(wide_lhs.products, 100 * 128 * 128);
  const MatmulTiming wide_rhs = TimeMatmul(chip_.mxu, Product(T::kU8, T::kU32, 24, 128, 32));
  EXPECT_EQ(wide_rhs.array_cycles, 24);
  EXPECT_EQ(wide_rhs.products, wide_rhs.padded_macs);
  EXPECT_EQ(TimeMatmul(chip_.mxu, Product(T::kI32, T::kI16, 24, 8, 8)).array_cycles, 2 * 96);
}

TEST_F(MultiPrecision, LeavesNarrowOperandsAsTheyAre) {
  const MatmulDescriptor d = Product(T::kI16, T::kU8, 24, 8, 8);
  EXPECT_EQ(TimeMatmul(chip_.mxu, d).LatencyCycles(), 8 + 2 * 24 + 85);
  EXPECT_FALSE(design_.Multiply(chip_.mxu, d, nullptr));
}

TEST_F(MultiPrecision, CostsOneMoreRow) {
  const MxuCosts stock = SystolicDesign().Costs(chip_.mxu, chip_.energy);
  const MxuCosts costs = design_.Costs(chip_.mxu, chip_.energy);
  const size_t int8 = IndexOf(ArrayFormat::kInt8);
  EXPECT_DOUBLE_EQ(costs.area_um2 / 129, stock.area_um2 / 128);
  EXPECT_DOUBLE_EQ(costs.product_pj[int8] / 129, stock.product_pj[int8] / 128);
}

TEST_F(MultiPrecision, RefusesWhatItCannotDo) {
  EXPECT_THAT([&] { Check(Product(T::kU8, T::kU32, 1, 1, 33)); },
              ThrowsMessage<Fault>(HasSubstr("n is 33; this MXU takes at most 32")));
  EXPECT_THAT([&] { Check(Product(T::kU32, T::kF32, 1, 1, 1)); },
              ThrowsMessage<Fault>(HasSubstr("u32 by f32")));
  EXPECT_THAT([&] { Check(Product(T::kU64, T::kU8, 1, 1, 1)); },
              ThrowsMessage<Fault>(HasSubstr("lhs_type is u64")));
  // The low words would fit.
  EXPECT_THAT([&] { Check(Product(T::kU32, T::kU8, 64, 1, 1)); },
              ThrowsMessage<Fault>(HasSubstr("acc is out of range")));
  const auto load = [] { LoadChip("v4", {"mxu.design=multi_precision", "mxu.dataflow=os"}); };
  EXPECT_THAT(load, ThrowsMessage<InputError>(HasSubstr("mxu.dataflow must be ws")));
}

}  // namespace
}  // namespace tpuvp
