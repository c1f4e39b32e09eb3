#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tests/firmware/compiler/passes/timed_model.h"

namespace tpuvp {
namespace {

constexpr char kDepthwise[] = R"(
    %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {} {feature_group_count = 16 : i64} : (tensor<1x10x16xf32>, tensor<3x1x16xf32>) -> tensor<1x8x16xf32>
)";
constexpr char kOuterProduct[] = R"(
    %y = stablehlo.dot_general %x, %w, contracting_dims = [] x [] : (tensor<8xf32>, tensor<8xf32>) -> tensor<8x8xf32>
)";

void ExpectOnVectorUnit(const TimedModel& model, int64_t macs) {
  EXPECT_EQ(model.At("/macs"), macs);
  EXPECT_EQ(model.At("/mxu_macs"), 0);
}

TEST(Macs, ADepthwiseConvolutionCountsOnceThoughBothCoresNeedIt) {
  const TimedModel model("%x: tensor<1x10x16xf32>, %w: tensor<3x1x16xf32>",
                         std::string(kDepthwise) + R"(
    %r = stablehlo.dot_general %y, %y, contracting_dims = [0, 1] x [0, 1] : (tensor<1x8x16xf32>, tensor<1x8x16xf32>) -> tensor<16x16xf32>)",
                         "tensor<16x16xf32>", {"core.count=2"});
  EXPECT_EQ(model.At("/regions/0/macs"), 8 * 16 * 3);
  EXPECT_EQ(model.At("/regions/0/mxu_macs"), 0);
  EXPECT_EQ(model.At("/mxu_macs"), 16 * 16 * 8);
  EXPECT_EQ(model.At("/macs"), 8 * 16 * 3 + 16 * 16 * 8);
}

TEST(Macs, AProductOfWideIntegersCountsOnce) {
  for (const char* type : {"i32", "i64"}) {
    const std::string body = fmt::format(
        "%r = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : "
        "(tensor<5x7x{0}>, tensor<7x3x{0}>) -> tensor<5x3x{0}>",
        type);
    ExpectOnVectorUnit({fmt::format("%x: tensor<5x7x{0}>, %w: tensor<7x3x{0}>", type), body,
                        fmt::format("tensor<5x3x{}>", type)},
                       5 * 7 * 3);
  }
}

TEST(Macs, AWeightedSumOfATokensExpertsIsVectorWork) {
  const TimedModel model("%x: tensor<512x8x1024xbf16>, %w: tensor<512x8xbf16>", R"(
    %r = stablehlo.dot_general %x, %w, batching_dims = [0] x [0], contracting_dims = [1] x [1] : (tensor<512x8x1024xbf16>, tensor<512x8xbf16>) -> tensor<512x1024xbf16>)",
                         "tensor<512x1024xbf16>");
  ExpectOnVectorUnit(model, 512 * 8 * 1024);
  // v5e sustains 487 bytes a cycle.
  EXPECT_LT(model.At("/cycles"), 1.3 * 512 * 9 * 1024 * 2 / 487);
}

TEST(Macs, AnOuterProductCountsOnceHoweverOftenItIsUsed) {
  const auto used_by = [](const char* users, const char* type) {
    return TimedModel("%x: tensor<8xf32>, %w: tensor<8xf32>", std::string(kOuterProduct) + users,
                      type);
  };
  ExpectOnVectorUnit(used_by(R"(
    %t = stablehlo.transpose %y, dims = [1, 0] : (tensor<8x8xf32>) -> tensor<8x8xf32>
    %r = stablehlo.add %y, %t : tensor<8x8xf32>)",
                             "tensor<8x8xf32>"),
                     64);
  ExpectOnVectorUnit(used_by(R"(
    %r = stablehlo.broadcast_in_dim %y, dims = [1, 2] : (tensor<8x8xf32>) -> tensor<3x8x8xf32>)",
                             "tensor<3x8x8xf32>"),
                     64);
  ExpectOnVectorUnit(used_by(R"(
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %sum = stablehlo.reduce(%y init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<8x8xf32>, tensor<f32>) -> tensor<8xf32>
    %wide = stablehlo.broadcast_in_dim %sum, dims = [0] : (tensor<8xf32>) -> tensor<8x8xf32>
    %r = stablehlo.subtract %y, %wide : tensor<8x8xf32>)",
                             "tensor<8x8xf32>"),
                     64);
}

TEST(Macs, TheZerosOfADilatedInputAreNotMultiplied) {
  const TimedModel model("%x: tensor<1x5x6x32xf32>, %w: tensor<4x4x32x2xf32>", R"(
    %r = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {pad = [[3, 3], [3, 3]], lhs_dilate = [4, 4]} : (tensor<1x5x6x32xf32>, tensor<4x4x32x2xf32>) -> tensor<1x20x24x2xf32>)",
                         "tensor<1x20x24x2xf32>");
  EXPECT_EQ(model.At("/macs"), 5 * 6 * 32 * 4 * 4 * 2);
  // All sixteen phases are columns of one matmul.
  EXPECT_EQ(model.At("/units/mxu/commands"), 1);
}

}  // namespace
}  // namespace tpuvp
