#include "models/arch/number_formats.h"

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

}  // namespace
}  // namespace tpuvp
