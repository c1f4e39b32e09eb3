#include "models/mxu/matmul.h"

#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>
#include <vector>

#include "models/arch/isa/memory_map.h"
#include "models/arch/numerics/bits.h"
#include "models/kernel/failure.h"
#include "models/mxu/matmul_check.h"
#include "support/host_threads.h"
#include "tests/models/kernel/compute_bench/compute_bench.h"

namespace tpuvp {
namespace {

using Bytes = std::vector<uint8_t>;
using T = ElementType;

constexpr uint32_t kBase = kVmemBase;
constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kLargest = std::numeric_limits<float>::max();

// The scalar definition of a matmul command, which the kernels must equal bit for bit.
class Definition {
 public:
  Definition(const MatmulDescriptor& d, Bytes& vmem) : d_(d), vmem_(vmem), weights_(vmem) {}

  void Run() {
    for (int64_t i = 0; i < d_.m; ++i) {
      std::vector<uint32_t> sums;
      for (int64_t j = 0; j < d_.n; ++j) {
        sums.push_back(IsFloat(d_.lhs_type) ? FloatSum(i, j) : IntegerSum(i, j));
      }
      for (int64_t j = 0; j < d_.n; ++j)
        Land(sums[j], &vmem_[d_.acc - kBase + i * d_.acc_pitch + 4 * j]);
    }
  }

 private:
  const uint8_t* Lhs(int64_t i, int64_t k) const {
    const int64_t row = d_.transpose_lhs ? k : i;
    const int64_t group = d_.lhs_group_rows ? row / d_.lhs_group_rows : 0;
    return &vmem_[d_.lhs - kBase + group * d_.lhs_group_pitch +
                  (row - group * d_.lhs_group_rows) * d_.lhs_pitch +
                  (d_.transpose_lhs ? i : k) * BytesOf(d_.lhs_type)];
  }

  const uint8_t* Rhs(int64_t k, int64_t j) const {
    return &weights_[d_.rhs - kBase + (d_.transpose_rhs ? j : k) * d_.rhs_pitch +
                     (d_.transpose_rhs ? k : j) * BytesOf(d_.rhs_type)];
  }

  static int64_t Integer(T type, const uint8_t* at) {
    if (IsInt4(type)) return *at % 16 - (IsSigned(type) && *at % 16 > 7 ? 16 : 0);
    if (BytesOf(type) == 1) return IsSigned(type) ? ReadAs<int8_t>(at) : *at;
    return IsSigned(type) ? ReadAs<int16_t>(at) : ReadAs<uint16_t>(at);
  }

  uint32_t IntegerSum(int64_t i, int64_t j) const {
    int64_t sum = 0;
    for (int64_t k = 0; k < d_.k; ++k) {
      sum += Integer(d_.lhs_type, Lhs(i, k)) * Integer(d_.rhs_type, Rhs(k, j));
    }
    return static_cast<uint32_t>(sum);
  }

  int Terms(T type) const { return type == T::kF32 ? 1 + d_.f32_passes / 3 : 1; }

  float Term(T type, const uint8_t* at, int term, bool is_last_pass) const {
    if (IsFp8(type)) return Fp8ToF32(type, *at);
    float rest = type == T::kF32 ? ReadAs<float>(at) : Bf16ToF32(ReadAs<uint16_t>(at));
    if (Terms(d_.lhs_type) == 1 && Terms(d_.rhs_type) == 1) return RoundToBf16(rest);
    if (!std::isfinite(rest)) return is_last_pass ? rest : 0;
    float piece = RoundToBf16(rest);
    if (std::isinf(piece)) piece = std::copysign(Bf16ToF32(0x7f7f), rest);
    for (; term > 0; --term) piece = RoundToBf16(rest -= piece);
    return piece;
  }

  uint32_t FloatSum(int64_t i, int64_t j) const {
    constexpr int kPasses[][2] = {{2, 0}, {1, 1}, {0, 2}, {1, 0}, {0, 1}, {0, 0}};
    float sum = 0;
    for (const auto& [x, y] : kPasses) {
      if (x >= Terms(d_.lhs_type) || y >= Terms(d_.rhs_type)) continue;
      if (x + y == 2 && d_.f32_passes != 6) continue;
      for (int64_t k = 0; k < d_.k; ++k) {
        sum = std::fma(Term(d_.lhs_type, Lhs(i, k), x, x + y == 0),
                       Term(d_.rhs_type, Rhs(k, j), y, x + y == 0), sum);
      }
    }
    return BitCast<uint32_t>(sum);
  }

  void Land(uint32_t bits, uint8_t* acc) const {
    if (IsFloat(d_.lhs_type)) {
      const float sum = BitCast<float>(bits);
      const float total = d_.accumulate ? ReadAs<float>(acc) + sum : sum;
      bits = std::isnan(total) ? 0x7fc00000 : BitCast<uint32_t>(total);
    } else if (d_.accumulate) {
      bits += ReadAs<uint32_t>(acc);
    }
    std::memcpy(acc, &bits, sizeof bits);
  }

  const MatmulDescriptor& d_;
  Bytes& vmem_;
  const Bytes weights_;
};

class RandomMatmul : public testing::Test {
 protected:
  static constexpr int kRegionBytes = 1 << 15;

  int Between(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }

  // Every bf16 has an exponent in the range, and so has every f32 at an even address.
  Bytes Memory(int lowest_exponent, int highest_exponent) {
    Bytes vmem(3 * kRegionBytes);
    for (size_t i = 0; i < vmem.size(); i += 2) {
      const uint16_t bits = (random_() & 0x807f) | Between(lowest_exponent, highest_exponent) << 7;
      std::memcpy(&vmem[i], &bits, sizeof bits);
    }
    return vmem;
  }

  int32_t Pitch(int row_bytes) {
    return (row_bytes + 2 * Between(0, 5)) * (Between(0, 3) ? 1 : -1);
  }

  MatmulDescriptor Descriptor(T lhs_type, T rhs_type, int max_k) {
    MatmulDescriptor d{kBase + kRegionBytes / 2, kBase + 3 * kRegionBytes / 2,
                       kBase + 5 * kRegionBytes / 2};
    d.m = Between(1, 14);
    d.k = Between(1, max_k);
    d.n = Between(1, 70);
    d.lhs_type = lhs_type;
    d.rhs_type = rhs_type;
    d.accumulate = Between(0, 1);
    d.transpose_lhs = Between(0, 1);
    d.transpose_rhs = Between(0, 1);
    d.f32_passes = std::array{0, 1, 3, 6}[Between(0, 3)];
    d.acc_pitch = Pitch(4 * d.n);
    d.lhs_pitch = Pitch(BytesOf(lhs_type) * (d.transpose_lhs ? d.m : d.k));
    d.rhs_pitch = Pitch(BytesOf(rhs_type) * (d.transpose_rhs ? d.k : d.n));
    d.lhs_group_rows = Between(0, 1) * Between(1, 5);
    d.lhs_group_pitch = 2 * Between(-200, 200);
    return d;
  }

  MatmulDescriptor FloatDescriptor(int max_k) {
    const T lhs_type = Between(0, 1) ? T::kBf16 : T::kF32;
    return Descriptor(lhs_type, Between(0, 1) ? T::kBf16 : T::kF32, max_k);
  }

  static void ExpectAsDefined(const MatmulDescriptor& d, const Bytes& before) {
    CheckMatmul(d, {128, 128, 128}, static_cast<int64_t>(before.size()));
    Bytes expected = before;
    Definition(d, expected).Run();
    OnEverySimdTarget([&](const char* target) {
      Bytes vmem = before;
      Multiply(d, vmem.data());
      EXPECT_TRUE(vmem == expected)
          << target << ": " << d.m << "x" << d.k << "x" << d.n << " " << NameOf(d.lhs_type) << " "
          << NameOf(d.rhs_type) << ", passes " << +d.f32_passes;
    });
  }

  std::mt19937 random_{1};
};

TEST_F(RandomMatmul, OrdinaryFloatsAreAsDefined) {
  const Bytes vmem = Memory(120, 134);
  for (int i = 0; i < 60; ++i) ExpectAsDefined(FloatDescriptor(40), vmem);
}

TEST_F(RandomMatmul, UnderflowOverflowAndNanAreAsDefined) {
  for (const auto& [low, high] : {std::pair{48, 66}, {188, 192}, {0, 255}, {0, 2}, {250, 255}}) {
    const Bytes vmem = Memory(low, high);
    for (int i = 0; i < 30; ++i) ExpectAsDefined(FloatDescriptor(6), vmem);
  }
}

TEST_F(RandomMatmul, IntegersOfAnyMixAndAlignmentAreAsDefined) {
  const Bytes vmem = Memory(0, 255);
  for (const T lhs_type : {T::kI8, T::kU8, T::kI16, T::kU16}) {
    for (const T rhs_type : {T::kI8, T::kU8, T::kI16, T::kU16}) {
      for (int i = 0; i < 6; ++i) {
        MatmulDescriptor d = Descriptor(lhs_type, rhs_type, 60);
        d.acc += Between(0, 3);
        d.lhs += Between(0, 3);
        ExpectAsDefined(d, vmem);
      }
    }
  }
}

TEST_F(RandomMatmul, Fp8AndInt4OfAnyMixAreAsDefined) {
  const Bytes vmem = Memory(0, 255);
  for (const auto& types : {std::array{T::kF8E4M3, T::kF8E5M2}, {T::kI4, T::kU4}}) {
    for (int i = 0; i < 24; ++i)
      ExpectAsDefined(Descriptor(types[i % 2], types[i / 2 % 2], 12), vmem);
  }
}

TEST_F(RandomMatmul, ThreadsChangeNoBit) {
  HostThreads threads(3);
  Bytes before = Memory(120, 134);
  for (int i = 0; i < 3; ++i) {
    const Bytes more = before;
    before.insert(before.end(), more.begin(), more.end());
  }
  for (int i = 0; i < 8; ++i) {
    const T type = i % 2 == 0 ? T::kBf16 : T::kI8;
    // The last two lie over an operand, and so must keep to one thread.
    const uint32_t acc = kBase + (i < 6 ? 0x40000 : i == 6 ? 0 : 0x20000);
    MatmulDescriptor d{acc,  kBase, kBase + 0x20000, 130U + i, 64, 128, 512, 256, 256, 0, 0,
                       type, type};
    d.accumulate = i / 2 % 2;
    Bytes expected = before;
    Definition(d, expected).Run();
    Bytes vmem = before;
    Multiply(d, vmem.data(), &threads);
    EXPECT_TRUE(vmem == expected) << i;
  }
}

TEST(Matmul, TwoProductsOfTheLowestI16WrapAround) {
  OnEverySimdTarget([](const char* target) {
    Bytes vmem = {0, 0, 0, 0, 0, 0x80, 0, 0x80};
    Multiply({kBase, kBase + 4, kBase + 4, 1, 2, 1, 4, 0, 2, 0, 0, T::kI16, T::kI16}, vmem.data());
    EXPECT_EQ(ReadAs<uint32_t>(vmem.data()), 1U << 31) << target;
  });
}

TEST(Matmul, TheLargestSumsOfBytesAreExact) {
  for (const uint32_t k : {255, 256, 301}) {
    Bytes vmem(1024, 255);
    Multiply({kBase, kBase + 4, kBase + 4, 1, k, 1, 4, 0, 1, 0, 0, T::kU8, T::kU8}, vmem.data());
    EXPECT_EQ(ReadAs<uint32_t>(vmem.data()), k * 255 * 255);
  }
}

TEST_F(RandomMatmul, OverlappingOperandsGoRowByRow) {
  const Bytes vmem = Memory(124, 128);
  for (int i = 0; i < 30; ++i) {
    MatmulDescriptor d = Descriptor(T::kI8, T::kI16, 20);
    if (i % 3 == 0) d.acc = d.lhs + Between(0, 40);
    if (i % 3 == 1) d.acc = d.rhs;
    if (i % 3 == 2) d.acc_pitch = Between(-1, 1) * 8;
    ExpectAsDefined(d, vmem);
  }
}

// The sanitizers see any access outside the memory.
TEST_F(RandomMatmul, ACorruptDescriptorFaultsOrRuns) {
  Bytes vmem = Memory(0, 255);
  int faults = 0;
  for (int i = 0; i < 2000; ++i) {
    MatmulDescriptor d = FloatDescriptor(8);
    reinterpret_cast<uint8_t*>(&d)[Between(0, sizeof d - 1)] = Between(0, 255);
    try {
      CheckMatmul(d, {128, 128, 128}, static_cast<int64_t>(vmem.size()));
      Multiply(d, vmem.data());
    } catch (const Fault&) {
      ++faults;
    }
  }
  EXPECT_THAT(faults, testing::AllOf(testing::Gt(1000), testing::Lt(1900)));
}

float Dot(const std::vector<float>& lhs, const std::vector<float>& rhs, uint8_t passes) {
  std::vector<float> vmem = {0};
  vmem.insert(vmem.end(), lhs.begin(), lhs.end());
  vmem.insert(vmem.end(), rhs.begin(), rhs.end());
  const auto k = static_cast<uint32_t>(lhs.size());
  MatmulDescriptor d{kBase, kBase + 4, kBase + 4 + 4 * k, 1, k, 1, 4, 0, 4};
  d.f32_passes = passes;
  Multiply(d, reinterpret_cast<uint8_t*>(vmem.data()));
  return vmem[0];
}

TEST(Matmul, EachExtraTermKeepsEightMoreBits) {
  const float x = 1 + 0x1p-9F + 0x1p-20F;
  EXPECT_EQ(Dot({x}, {1}, 1), 1);
  EXPECT_EQ(Dot({x}, {1}, 3), 1 + 0x1p-9F);
  EXPECT_EQ(Dot({x}, {1}, 6), x);
}

TEST(Matmul, SumsInTheOrderOfK) {
  EXPECT_EQ(Dot({0x1p24F, 1, 1}, {1, 1, 1}, 1), 0x1p24F);
  EXPECT_EQ(Dot({1, 1, 0x1p24F}, {1, 1, 1}, 1), 0x1p24F + 2);
}

TEST(Matmul, FlushesSubnormalInputsButNotSums) {
  EXPECT_EQ(Dot({0x1p-127F}, {0x1p100F}, 1), 0);
  EXPECT_EQ(Dot({0x1p-70F}, {0x1p-70F}, 1), 0x1p-140F);
}

TEST(Matmul, SplittingMakesNoNanAndNoInfinity) {
  EXPECT_EQ(Dot({kInfinity, 1}, {2, 1}, 6), kInfinity);
  EXPECT_EQ(Dot({-kLargest}, {1}, 6), -kLargest);
  EXPECT_EQ(BitCast<uint32_t>(Dot({kInfinity}, {0}, 6)), kCanonicalNanBits);
}

}  // namespace
}  // namespace tpuvp
