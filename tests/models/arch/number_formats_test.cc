#include "models/arch/numerics/number_formats.h"

#include <gtest/gtest.h>

#include <cmath>

namespace tpuvp {
namespace {

TEST(Bf16, RoundsTiesToEven) {
  EXPECT_EQ(F32ToBf16(1.0F + 0x1p-8F), 0x3f80);
  EXPECT_EQ(F32ToBf16(1.0F + 0x3p-8F), 0x3f82);
  EXPECT_EQ(F32ToBf16(1.0F + 0x1.1p-8F), 0x3f81);
}

TEST(Bf16, OverflowsFlushesAndKeepsNan) {
  EXPECT_EQ(F32ToBf16(0x1.fffffep127F), 0x7f80);
  EXPECT_EQ(F32ToBf16(-0x1p-127F), 0x8000);
  EXPECT_EQ(F32ToBf16(BitCast<float>(0xff800001U)), 0x7fc0);
}

TEST(F16, KnownValues) {
  EXPECT_EQ(F16ToF32(0x3c00), 1.0F);
  EXPECT_EQ(F16ToF32(0x7bff), 65504.0F);
  EXPECT_EQ(F16ToF32(0x8001), -0x1p-24F);
  EXPECT_EQ(F32ToF16(65519.0F), 0x7bff);
  EXPECT_EQ(F32ToF16(65520.0F), 0x7c00);
  EXPECT_EQ(F32ToF16(0x1p-25F), 0);
  EXPECT_EQ(F32ToF16(1.0F + 0x3p-11F), 0x3c02);
}

TEST(F16, EveryNumberSurvivesARoundTrip) {
  for (uint32_t bits = 0; bits <= 0xffff; ++bits) {
    const float value = F16ToF32(bits);
    ASSERT_EQ(F32ToF16(value), std::isnan(value) ? 0x7e00 : bits);
  }
}

constexpr ElementType kE4M3 = ElementType::kF8E4M3;
constexpr ElementType kE5M2 = ElementType::kF8E5M2;

TEST(Fp8, KnownValues) {
  EXPECT_EQ(Fp8ToF32(kE4M3, 0x38), 1.0F);
  EXPECT_EQ(Fp8ToF32(kE4M3, 0x7e), 448.0F);
  EXPECT_EQ(Fp8ToF32(kE4M3, 0x08), 0x1p-6F);
  EXPECT_EQ(Fp8ToF32(kE4M3, 0x81), -0x1p-9F);
  EXPECT_TRUE(std::isnan(Fp8ToF32(kE4M3, 0xff)));
  EXPECT_EQ(F32ToFp8(kE4M3, 464.0F), 0x7e);
  EXPECT_EQ(F32ToFp8(kE4M3, 465.0F), 0x7f);
  EXPECT_EQ(F32ToFp8(kE4M3, -INFINITY), 0x7f);
  EXPECT_EQ(F32ToFp8(kE5M2, 61439.0F), 0x7b);
  EXPECT_EQ(F32ToFp8(kE5M2, -61440.0F), 0xfc);
  EXPECT_EQ(F32ToFp8(kE5M2, NAN), 0x7e);
}

TEST(Fp8, E5M2IsTheHighByteOfAnF16) {
  for (uint32_t bits = 0; bits <= 0xff; ++bits) {
    ASSERT_EQ(BitCast<uint32_t>(Fp8ToF32(kE5M2, bits)), BitCast<uint32_t>(F16ToF32(bits << 8)));
  }
}

TEST(Fp8, RoundsToTheNearerNeighbourAndTiesToEven) {
  for (const auto& [type, largest] : {std::pair(kE4M3, 0x7e), {kE5M2, 0x7b}}) {
    for (int bits = 0; bits < largest; ++bits) {
      const float middle = (Fp8ToF32(type, bits) + Fp8ToF32(type, bits + 1)) / 2;
      ASSERT_EQ(F32ToFp8(type, -Fp8ToF32(type, bits)), bits | 0x80);
      ASSERT_EQ(F32ToFp8(type, std::nextafter(middle, 0.0F)), bits);
      ASSERT_EQ(F32ToFp8(type, middle), bits + bits % 2);
      ASSERT_EQ(F32ToFp8(type, std::nextafter(middle, INFINITY)), bits + 1);
    }
  }
}

}  // namespace
}  // namespace tpuvp
