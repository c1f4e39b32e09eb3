#include "models/arch/numerics/approximate.h"

#include <gmock/gmock.h>

#include <cmath>
#include <functional>
#include <random>

#include "models/arch/chip/chip_loader.h"
#include "support/input_error.h"

namespace tpuvp {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(Multipliers, GiveProductsWorkedByHand) {
  EXPECT_EQ(DrumProduct(0b10100110, 13, 4), 0b10110000 * 13);
  EXPECT_EQ(DrumProduct(16, 15, 4), 18 * 15);
  // 5 = 4 x 1.25 and 6 = 4 x 1.5, so 16 x 1.75. With 7 = 4 x 1.75, the fractions carry: 32 x 1.25.
  EXPECT_EQ(MitchellProduct(5, 6, 0), 28);
  EXPECT_EQ(MitchellProduct(7, 6, 0), 40);
  EXPECT_EQ(MitchellProduct(7, 5, 2), 24);
  // 7 x 7 has one partial product in column 0, two in column 1 and three in column 2.
  EXPECT_EQ(BrokenArrayProduct(7, 7, 2), 49 - 1 - 2 * 2);
  EXPECT_EQ(BrokenArrayProduct(7, 7, 3), 49 - 1 - 2 * 2 - 3 * 4);
  EXPECT_EQ(RobaProduct(11, 12), 8 * 12 + 16 * 11 - 8 * 16);
  EXPECT_EQ(RobaProduct(3, 7), 2 * 7 + 8 * 3 - 2 * 8);
}

TEST(Multipliers, WorkOnMagnitudesAndKeepZero) {
  const Multiplier drum({"drum", 4});
  EXPECT_EQ(drum.Multiply(-128, -128), 144 * 144);
  EXPECT_EQ(drum.Multiply(255, -3), -240 * 3);
  for (const UnitChoice& choice : AllMultipliers()) {
    const Multiplier multiplier(choice);
    for (int value = -128; value < 256; ++value) {
      ASSERT_EQ(multiplier.Multiply(0, value), 0) << choice.kind;
      ASSERT_EQ(multiplier.Multiply(value, 0), 0) << choice.kind;
    }
  }
}

double MeanErrorPercent(const std::function<uint64_t(uint64_t, uint64_t)>& product) {
  constexpr int kSamples = 200'000;
  std::mt19937 random;
  double sum = 0;
  for (int i = 0; i < kSamples; ++i) {
    const uint64_t a = 1 + random() % 65535, b = 1 + random() % 65535;
    sum += std::abs(static_cast<double>(product(a, b)) / static_cast<double>(a * b) - 1);
  }
  return 100 * sum / kSamples;
}

// The papers measure 16-bit operands.
TEST(Multipliers, HaveThePublishedMeanErrors) {
  EXPECT_NEAR(MeanErrorPercent([](auto a, auto b) { return DrumProduct(a, b, 6); }), 1.47, 0.02);
  EXPECT_NEAR(MeanErrorPercent([](auto a, auto b) { return DrumProduct(a, b, 4); }), 5.89, 0.05);
  EXPECT_NEAR(MeanErrorPercent([](auto a, auto b) { return MitchellProduct(a, b, 0); }), 3.85,
              0.03);
  // Published as 2.9%. Each operand is ln(32 / 27) from its power of two, on average.
  EXPECT_NEAR(MeanErrorPercent(RobaProduct), 100 * std::pow(std::log(32.0 / 27), 2), 0.02);
}

TEST(Multipliers, MitchellAndRobaAreWrongByANinthAtMost) {
  for (int64_t a = 1; a < 256; ++a) {
    for (int64_t b = 1; b < 256; ++b) {
      const int64_t mitchell = MitchellProduct(a, b, 0), roba = RobaProduct(a, b);
      ASSERT_TRUE(mitchell <= a * b && 9 * mitchell >= 8 * a * b) << a << " x " << b;
      ASSERT_LE(9 * std::abs(roba - a * b), a * b) << a << " x " << b;
    }
  }
  EXPECT_EQ(9 * MitchellProduct(96, 96, 0), 8 * 96 * 96);
  EXPECT_EQ(9 * RobaProduct(96, 96), 8 * 96 * 96);
}

TEST(Adders, GiveSumsWorkedByHand) {
  EXPECT_EQ(Adder({"exact", 0}).Add(0x1b, 0x29), 0x44);
  EXPECT_EQ(Adder({"loa", 4}).Add(0x1b, 0x29), 0x4b);
  EXPECT_EQ(Adder({"heaa", 4}).Add(0x1b, 0x29), 0x43);
  EXPECT_EQ(Adder({"truncated", 4}).Add(0x1b, 0x29), 0x30);
  EXPECT_EQ(Adder({"loa", 4}).Add(0x1f, 0x21), 0x3f);
  EXPECT_EQ(Adder({"heaa", 4}).Add(0x1f, 0x21), 0x3f);
  EXPECT_EQ(Adder({"truncated", 4}).Add(-1, 17), 0);
}

TEST(ApproximateKeys, MustSuitTheirKind) {
  const auto refuses = [](const std::vector<std::string>& settings, const char* cause) {
    EXPECT_THAT([&] { LoadChip("v5e", settings); }, ThrowsMessage<InputError>(HasSubstr(cause)));
  };
  refuses({"mxu.multiplier=drum"}, "mxu.multiplier_bits must be from 2 to 7, not 0");
  refuses({"mxu.adder_bits=4"}, "mxu.adder is exact, so mxu.adder_bits must be 0");
  refuses({"mxu.multiplier=roba", "mxu.design=cim"}, "needs mxu.design to be systolic");
  refuses({"mxu.rtl=array.sv", "mxu.dataflow=os"}, "mxu.dataflow to be ws");
}

}  // namespace
}  // namespace tpuvp
