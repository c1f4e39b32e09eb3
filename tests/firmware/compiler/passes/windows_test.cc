#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tests/firmware/compiler/passes/timed_model.h"

namespace tpuvp {
namespace {

constexpr int64_t kImageBytes = int64_t{16} * 28 * 28 * 64 * 2;

// Tiles that cut an image share its halo, which may add a quarter.
void ExpectOnePass(const TimedModel& model, int64_t read_bytes, int64_t written_bytes) {
  EXPECT_GE(model.read_bytes(), read_bytes);
  EXPECT_LE(model.read_bytes(), read_bytes * 5 / 4);
  EXPECT_EQ(model.written_bytes(), written_bytes);
}

TimedModel Convolution3x3(const char* labels, const char* image, int groups) {
  const std::string kernel = fmt::format("tensor<3x3x{}x64xbf16>", 64 / groups);
  return {fmt::format("%x: {}, %w: {}", image, kernel),
          fmt::format("%r = stablehlo.convolution(%x, %w) dim_numbers = {0}x[0, 1, i, o]->{0}, "
                      "window = {{pad = [[1, 1], [1, 1]]}} {{feature_group_count = {1} : i64}} : "
                      "({2}, {3}) -> {2}",
                      labels, groups, image, kernel),
          image,
          {"vmem.size_kib=16384", "compiler.schedule=xla"}};
}

TEST(Windows, APaddedConvolutionReadsEachByteOnceInAnyLayout) {
  for (const int groups : {1, 64}) {
    const int64_t bytes = kImageBytes + 3 * 3 * 64 * 64 * 2 / groups;
    ExpectOnePass(Convolution3x3("[b, 0, 1, f]", "tensor<16x28x28x64xbf16>", groups), bytes,
                  kImageBytes);
    ExpectOnePass(Convolution3x3("[b, f, 0, 1]", "tensor<16x64x28x28xbf16>", groups), bytes,
                  kImageBytes);
  }
}

TEST(Windows, APaddedPoolReadsEachByteOnce) {
  const TimedModel pool("%x: tensor<16x28x28x64xbf16>", R"(
    %low = stablehlo.constant dense<0xFF80> : tensor<bf16>
    %r = "stablehlo.reduce_window"(%x, %low) <{padding = dense<[[0, 0], [0, 1], [0, 1], [0, 0]]> : tensor<4x2xi64>, window_dimensions = array<i64: 1, 3, 3, 1>, window_strides = array<i64: 1, 2, 2, 1>}> ({
    ^bb0(%a: tensor<bf16>, %b: tensor<bf16>):
      %c = stablehlo.maximum %a, %b : tensor<bf16>
      stablehlo.return %c : tensor<bf16>
    }) : (tensor<16x28x28x64xbf16>, tensor<bf16>) -> tensor<16x14x14x64xbf16>)",
                        "tensor<16x14x14x64xbf16>", {"vmem.size_kib=16384"});
  ExpectOnePass(pool, kImageBytes, kImageBytes / 4);
}

// Its eight axes are more than one command has.
TEST(Windows, APoolOfVolumesIsBoundByItsBytes) {
  const TimedModel pool("%x: tensor<32x14x14x14x128xbf16>", R"(
    %low = stablehlo.constant dense<0xFF80> : tensor<bf16>
    %r = "stablehlo.reduce_window"(%x, %low) <{window_dimensions = array<i64: 1, 2, 2, 2, 1>, window_strides = array<i64: 1, 2, 2, 2, 1>}> ({
    ^bb0(%a: tensor<bf16>, %b: tensor<bf16>):
      %c = stablehlo.maximum %a, %b : tensor<bf16>
      stablehlo.return %c : tensor<bf16>
    }) : (tensor<32x14x14x14x128xbf16>, tensor<bf16>) -> tensor<32x7x7x7x128xbf16>)",
                        "tensor<32x7x7x7x128xbf16>", {"hbm.bandwidth_gb_s=1500"});
  constexpr int64_t kBytes = int64_t{32} * (14 * 14 * 14 + 7 * 7 * 7) * 128 * 2;
  // At 1,500 MHz, HBM's peak is 1,000 bytes a cycle.
  EXPECT_LT(pool.At("/cycles"), 1.5 * kBytes / 1000);
}

// On v5e, HBM takes 1.83 cycles for each 1,000 bytes.
double HbmCyclesFor(int64_t bytes) { return 1.83e-3 * bytes; }

TEST(Windows, AChannelsFirstPoolKeepsUpWithHbm) {
  const TimedModel pool("%x: tensor<8x128x112x112xbf16>", R"(
    %low = stablehlo.constant dense<0xFF80> : tensor<bf16>
    %r = "stablehlo.reduce_window"(%x, %low) <{padding = dense<[[0, 0], [0, 0], [0, 1], [0, 1]]> : tensor<4x2xi64>, window_dimensions = array<i64: 1, 1, 3, 3>, window_strides = array<i64: 1, 1, 2, 2>}> ({
    ^bb0(%a: tensor<bf16>, %b: tensor<bf16>):
      %c = stablehlo.maximum %a, %b : tensor<bf16>
      stablehlo.return %c : tensor<bf16>
    }) : (tensor<8x128x112x112xbf16>, tensor<bf16>) -> tensor<8x128x56x56xbf16>)",
                        "tensor<8x128x56x56xbf16>");
  // Gathering each tap's 56 x 8 elements would take 7,168 x 9 x 4 cycles, or 4.4 times HBM's.
  EXPECT_LT(pool.At("/cycles"), 2 * HbmCyclesFor(int64_t{8} * 128 * 5 * 56 * 56 * 2));
}

TEST(Layouts, AResultThatIsInterleavedGoesToHbmInLongRows) {
  const TimedModel model("%x: tensor<2048x2048x1xbf16>, %y: tensor<2048x2048x1xbf16>", R"(
    %r = stablehlo.concatenate %x, %y, dim = 2 : (tensor<2048x2048x1xbf16>, tensor<2048x2048x1xbf16>) -> tensor<2048x2048x2xbf16>)",
                         "tensor<2048x2048x2xbf16>");
  // A row for each element would keep the DMA engine's 16 rows a cycle busy for 524,288 cycles.
  EXPECT_LT(model.At("/cycles"), 200'000);
}

// The weights are 16 MiB when packed. As bf16 they would take four times as long to read.
TEST(Layouts, PackedWeightsBeatBf16WhicheverWayTheirGroupsLie) {
  const TimedModel transposed(
      "%x: tensor<16x4096xbf16>, %w: tensor<8192x32x128xi4>, %s: tensor<8192x32xbf16>", R"(
    %a = stablehlo.convert %w : (tensor<8192x32x128xi4>) -> tensor<8192x32x128xbf16>
    %b = stablehlo.broadcast_in_dim %s, dims = [0, 1] : (tensor<8192x32xbf16>) -> tensor<8192x32x128xbf16>
    %c = stablehlo.multiply %a, %b : tensor<8192x32x128xbf16>
    %d = stablehlo.reshape %c : (tensor<8192x32x128xbf16>) -> tensor<8192x4096xbf16>
    %r = stablehlo.dot_general %x, %d, contracting_dims = [1] x [1] : (tensor<16x4096xbf16>, tensor<8192x4096xbf16>) -> tensor<16x8192xbf16>)",
      "tensor<16x8192xbf16>");
  const TimedModel with_zero_points(
      "%x: tensor<16x4096xbf16>, %w: tensor<32x128x8192xui4>, %z: tensor<32x1x8192xui4>", R"(
    %a = stablehlo.convert %w : (tensor<32x128x8192xui4>) -> tensor<32x128x8192xbf16>
    %y = stablehlo.convert %z : (tensor<32x1x8192xui4>) -> tensor<32x1x8192xbf16>
    %b = stablehlo.broadcast_in_dim %y, dims = [0, 1, 2] : (tensor<32x1x8192xbf16>) -> tensor<32x128x8192xbf16>
    %c = stablehlo.subtract %a, %b : tensor<32x128x8192xbf16>
    %d = stablehlo.reshape %c : (tensor<32x128x8192xbf16>) -> tensor<4096x8192xbf16>
    %r = stablehlo.dot_general %x, %d, contracting_dims = [1] x [0] : (tensor<16x4096xbf16>, tensor<4096x8192xbf16>) -> tensor<16x8192xbf16>)",
      "tensor<16x8192xbf16>");
  EXPECT_LT(transposed.At("/cycles"), 3 * HbmCyclesFor(16 << 20));
  EXPECT_LT(with_zero_points.At("/cycles"), 3 * HbmCyclesFor(16 << 20));
}

// A pointwise convolution, a depthwise one and another pointwise one, on small images.
int64_t InvertedBottleneckCycles(const char* labels, const char* narrow, const char* wide) {
  const std::string body = fmt::format(R"(
    %a = stablehlo.convolution(%x, %up) dim_numbers = {0}x[0, 1, i, o]->{0}, window = {{}} : ({1}, tensor<1x1x128x512xbf16>) -> {2}
    %b = stablehlo.convolution(%a, %w) dim_numbers = {0}x[0, 1, i, o]->{0}, window = {{pad = [[2, 2], [2, 2]]}} {{feature_group_count = 512 : i64}} : ({2}, tensor<5x5x1x512xbf16>) -> {2}
    %r = stablehlo.convolution(%b, %down) dim_numbers = {0}x[0, 1, i, o]->{0}, window = {{}} : ({2}, tensor<1x1x512x128xbf16>) -> {1})",
                                       labels, narrow, wide);
  return TimedModel(
             fmt::format("%x: {}, %up: tensor<1x1x128x512xbf16>, %w: tensor<5x5x1x512xbf16>, "
                         "%down: tensor<1x1x512x128xbf16>",
                         narrow),
             body, narrow)
      .At("/cycles");
}

TEST(Layouts, AChainTakesAboutAsLongWhateverOrderItsSourceGives) {
  const int64_t channels_last = InvertedBottleneckCycles("[b, 0, 1, f]", "tensor<8x14x14x128xbf16>",
                                                         "tensor<8x14x14x512xbf16>");
  EXPECT_LT(InvertedBottleneckCycles("[b, f, 0, 1]", "tensor<8x128x14x14xbf16>",
                                     "tensor<8x512x14x14xbf16>"),
            1.25 * channels_last);
  EXPECT_LT(InvertedBottleneckCycles("[f, 0, 1, b]", "tensor<128x14x14x8xbf16>",
                                     "tensor<512x14x14x8xbf16>"),
            1.25 * channels_last);
}

TEST(Layouts, ABatchOnTheLastAxisComesFromHbmInLongRows) {
  const TimedModel model("%x: tensor<128x128x64xbf16>, %y: tensor<128x128x64xbf16>", R"(
    %r = stablehlo.dot_general %x, %y, batching_dims = [2] x [2], contracting_dims = [1] x [0] : (tensor<128x128x64xbf16>, tensor<128x128x64xbf16>) -> tensor<64x128x128xbf16>)",
                         "tensor<64x128x128xbf16>");
  // A row for each element would keep the DMA engine's 16 rows a cycle busy for 131,072 cycles.
  EXPECT_LT(model.At("/cycles"), 30'000);
}

}  // namespace
}  // namespace tpuvp
