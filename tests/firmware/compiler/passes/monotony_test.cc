// More of a resource must not make a program slower, or a sweep would choose the wrong chip.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>

#include "tests/firmware/compiler/passes/timed_model.h"

namespace tpuvp {
namespace {

using Settings = std::vector<std::string>;

void ExpectNeverSlower(const std::string& key, const std::vector<int>& ladder, Settings settings,
                       const std::function<TimedModel(const Settings&)>& time) {
  int64_t fewest = INT64_MAX;
  settings.emplace_back();
  for (const int value : ladder) {
    settings.back() = fmt::format("{}={}", key, value);
    const int64_t cycles = time(settings).At("/cycles");
    fewest = std::min(fewest, cycles);
    EXPECT_LE(cycles, 1.04 * fewest) << settings.back();
  }
}

TEST(Monotony, ASortTakesNoTileThatLeavesLanesIdle) {
  ExpectNeverSlower("vmem.size_kib", {4096, 5120, 6144, 8192, 12288}, {}, [](const Settings& chip) {
    return TimedModel("%x: tensor<64x16384xi32>", R"(
      %r = "stablehlo.sort"(%x) <{dimension = 1 : i64}> ({
      ^bb0(%a: tensor<i32>, %b: tensor<i32>):
        %s = stablehlo.compare LT, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
        stablehlo.return %s : tensor<i1>
      }) : (tensor<64x16384xi32>) -> tensor<64x16384xi32>)",
                      "tensor<64x16384xi32>", chip);
  });
}

TEST(Monotony, TwoCoresShareASumOverImages) {
  ExpectNeverSlower("vmem.size_kib", {16384, 65536, 262144}, {"--chip=v5p"},
                    [](const Settings& chip) {
                      return TimedModel("%x: tensor<8x56x56x128xf32>", R"(
      %zero = stablehlo.constant dense<0.0> : tensor<f32>
      %e = stablehlo.exponential %x : tensor<8x56x56x128xf32>
      %r = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<8x56x56x128xf32>, tensor<f32>) -> tensor<128xf32>)",
                                        "tensor<128xf32>", chip);
                    });
}

// The arrays are wider than its features, so its epilogue transposes and sets the time.
TEST(Monotony, AThinConvolutionKeepsItsTapsTogether) {
  ExpectNeverSlower(
      "hbm.bandwidth_gb_s", {1600, 3200, 6400}, {"--chip=v6e"}, [](const Settings& chip) {
        return TimedModel("%x: tensor<64x56x56x64xbf16>, %w: tensor<3x3x64x64xbf16>", R"(
      %r = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {pad = [[1, 1], [1, 1]]} {feature_group_count = 1 : i64} : (tensor<64x56x56x64xbf16>, tensor<3x3x64x64xbf16>) -> tensor<64x56x56x64xbf16>)",
                          "tensor<64x56x56x64xbf16>", chip);
      });
}

TEST(Monotony, StagedWeightsDoNotAllLoadAtTheStart) {
  ExpectNeverSlower("vmem.size_kib", {32768, 262144}, {"compiler.schedule=xla", "--chip=v6e"},
                    [](const Settings& chip) {
                      std::string sizes = "56, 456";
                      for (int pair = 1; pair < 24; ++pair) sizes += ", 56, 456";
                      return TimedModel(
                          "%x: tensor<12288x2048xbf16>, %w: tensor<48x2048x1024xbf16>",
                          "%n = stablehlo.constant dense<[" + sizes + R"(]> : tensor<48xi32>
      %r = "chlo.ragged_dot"(%x, %w, %n) <{ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>}> : (tensor<12288x2048xbf16>, tensor<48x2048x1024xbf16>, tensor<48xi32>) -> tensor<12288x1024xbf16>)",
                          "tensor<12288x1024xbf16>", chip);
                    });
}

}  // namespace
}  // namespace tpuvp
