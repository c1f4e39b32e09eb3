// Results that StableHLO defines to the last bit.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <functional>

#include "tests/firmware/compiler/frontends/stablehlo/simulated_operation.h"

namespace tpuvp::compiler {
namespace {

using Numbers = std::vector<int32_t>;

std::string ListOf(const Numbers& numbers) {
  return fmt::format("[{}] : {}xi32", fmt::join(numbers, ", "), numbers.size());
}

// A body that gives %0 to one operation after the other, each with its result's type.
std::string Chain(std::string type, const std::vector<std::pair<std::string, std::string>>& steps) {
  std::string body;
  for (size_t i = 0; i < steps.size(); ++i) {
    const auto& [operation, result] = steps[i];
    body += fmt::format("%{} = stablehlo.{} %{} : (tensor<{}>) -> tensor<{}>\n",
                        i + 1 == steps.size() ? "r" : std::to_string(i + 1), operation, i, type,
                        result);
    type = result;
  }
  return body;
}

// clang-format off
TEST(ExactValues, ReducePrecisionWorksInTheOperandsOwnFormat) {
  const std::string e4m3 = "[1.0, 256.0, 448.0, 0.0078125] : 4xf8E4M3FN";
  const std::string half = "[0x0001, 0x03FF, 65504.0] : 3xf16";
  Check({
      {"stablehlo.reduce_precision %0, format = e4m3", {e4m3}, {e4m3}},
      {"stablehlo.reduce_precision %0, format = e5m10", {half}, {half}},
      // Subnormals round at the same bit of the mantissa as normal numbers.
      {"stablehlo.reduce_precision %0, format = e5m2", {"[0x0001, 0x0181, 0x7BFF] : 3xf16"}, {"[0x0000, 0x0200, 0x7C00] : 3xf16"}},
      {"stablehlo.reduce_precision %0, format = e3m1", {"[1.75, 16.0, -0.125] : 3xf8E5M2"}, {"[2.0, 0x7C, -0.0] : 3xf8E5M2"}},
      {"stablehlo.reduce_precision %0, format = e8m0", {"[0x7FC0, 1.75] : 2xbf16"}, {"[0x7F80, 2.0] : 2xbf16"}},
  }, kEveryBit);
}

TEST(ExactValues, NarrowFloatsKeepEveryBitThroughBitcastsAndMemory) {
  for (const auto& [type, width] : {std::pair("bf16", 16), {"f16", 16}, {"f8E4M3FN", 8}, {"f8E5M2", 8}}) {
    std::vector<int> all(1 << width);
    for (size_t i = 0; i < all.size(); ++i) all[i] = i;
    const std::string floats = fmt::format("{}x{}", all.size(), type);
    const std::string words = fmt::format("{}xui{}", all.size(), width);
    const std::string patterns = fmt::format("[{:#x}] : ", fmt::join(all, ", "));
    Check({
        {Chain(words, {{"bitcast_convert", floats}, {"bitcast_convert", words}}), {patterns + words}, {patterns + words}},
        {"stablehlo.bitcast_convert %0", {patterns + words}, {patterns + floats}},
        {"stablehlo.bitcast_convert %0", {patterns + floats}, {patterns + words}},
        {Chain(floats, {{"negate", floats}, {"optimization_barrier", floats}, {"negate", floats}}), {patterns + floats}, {patterns + floats}},
    }, kEveryBit);
  }
}

TEST(ExactValues, SignsAndTotalOrderSeeNansAndSubnormals) {
  const char* less = "stablehlo.compare LT, %0, %1, TOTALORDER";
  Check({
      {less, {"[0xFE00, 0x7C01] : 2xf16", "[0xFC00, 0x7E00] : 2xf16"}, {"[true, true] : 2xi1"}},
      {less, {"[0xFF, 0x7E] : 2xf8E4M3FN", "[0xFE, 0x7F] : 2xf8E4M3FN"}, {"[true, true] : 2xi1"}},
      {"stablehlo.sign %0", {"[0x0001, 0x8001, 0x8000] : 3xbf16"}, {"[1.0, -1.0, -0.0] : 3xbf16"}},
      {"chlo.next_after %0, %1", {"[0.0] : 1xbf16", "[-1.0] : 1xbf16"}, {"[0x8001] : 1xbf16"}},
      {"chlo.top_k(%0, k = 4)", {"[0xFFC0, 0x0000, 0x0001, 0xFF80] : 4xbf16"}, {"[0x0001, 0x0000, 0xFF80, 0xFFC0] : 4xbf16", "[2, 1, 3, 0] : 4xi32"}},
  }, kEveryBit);
}

TEST(ExactValues, PowersThatAnF32HoldsAreExact) {
  Check({{"stablehlo.power %0, %1",
          {"[2.0, 2.0, 2.0, 10.0, 10.0, 3.0, -3.0, 81.0, 0.5, 4097.0] : 10xf32", "[13.0, 100.0, -149.0, 2.0, 10.0, 1.0, 15.0, 0.25, -127.0, 2.0] : 10xf32"},
          {"[8192.0, 0x71800000, 0x00000001, 100.0, 1.0e10, 3.0, -14348907.0, 3.0, 0x7F000000, 16785408.0] : 10xf32"}}}, kEveryBit);
}

// Each number lies just past a tie of the narrow type, and an f32 would round it onto the tie.
TEST(ExactValues, ConversionsRoundOnce) {
  Check({
      {"stablehlo.convert %0", {"[16842753, -16842753, 16842752, 16973823, 5, -2147483648] : 6xi32"},
       {"[16908288.0, -16908288.0, 16777216.0, 16908288.0, 5.0, -2147483648.0] : 6xbf16"}},
      {"stablehlo.convert %0", {"[2155872257, 4294967295] : 2xui32"}, {"[2164260864.0, 4294967296.0] : 2xbf16"}},
      {"stablehlo.convert %0", {"[1103806595073, -1103806595073, 7] : 3xi64"}, {"[1108101562368.0, -1108101562368.0, 7.0] : 3xbf16"}},
      {"stablehlo.convert %0", {"[1.0e-39] : 1xf32"}, {"[0x000B] : 1xbf16"}},
      {"%r = stablehlo.constant dense<[1.0039062501, 1.0e-39]> : tensor<2xbf16>\n", {}, {"[0x3F81, 0x000B] : 2xbf16"}},
      {"%r = stablehlo.constant dense<[1.00048828126, 2.0]> : tensor<2xf16>\n", {}, {"[0x3C01, 2.0] : 2xf16"}},
  }, kEveryBit);
}

TEST(ExactValues, ArithmeticIsRoundedBeforeItIsConverted) {
  Check({
      {"%s = stablehlo.add %0, %1 : tensor<1xbf16>\n%r = stablehlo.convert %s : (tensor<1xbf16>) -> tensor<1xf32>",
       {"[256.0] : 1xbf16", "[1.0] : 1xbf16"}, {"[256.0] : 1xf32"}},
      {"%s = stablehlo.add %0, %1 : tensor<1xf8E4M3FN>\n%r = stablehlo.subtract %s, %0 : tensor<1xf8E4M3FN>",
       {"[16.0] : 1xf8E4M3FN", "[1.0] : 1xf8E4M3FN"}, {"[0.0] : 1xf8E4M3FN"}},
  }, kEveryBit);
}

TEST(ExactValues, MatmulsRoundOnlyWhatTheyAreToldTo) {
  const std::string dot = "stablehlo.dot_general %0, %1, contracting_dims = [1] x [0]";
  const auto algorithm = [&](const char* lhs, const char* rhs) {
    return fmt::format("{}, algorithm = <lhs_precision_type = {}, rhs_precision_type = {}, accumulation_type = f32, "
                       "lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 1, "
                       "allow_imprecise_accumulation = false>", dot, lhs, rhs);
  };
  Check({
      {dot, {"[[1001, 3]] : 1x2xi16", "[1001, 2] : 2xi16"}, {"[1002007.0] : 1xf32"}},
      {dot, {"[[1000001, 3]] : 1x2xi32", "[1, 2] : 2xi8"}, {"[1000007.0] : 1xf32"}},
      {algorithm("bf16", "f32"), {"[[257.0, 0.0]] : 1x2xf32", "[257.0, 0.0] : 2xf32"}, {"[65792.0] : 1xf32"}},
      {algorithm("f8E4M3FN", "f8E5M2"), {"[[19.0, 0.0]] : 1x2xbf16", "[11.0, 0.0] : 2xbf16"}, {"[240.0] : 1xf32"}},
  }, kEveryBit);
}
// clang-format on

// The specification's own definition: each padded window is folded from the left.
void CheckCumulative(const std::string& region,
                     const std::function<int32_t(int32_t, int32_t)>& combine, int32_t start,
                     int length) {
  Numbers input;
  for (int i = 0; i < length; ++i) input.push_back(i % 3 == 1 ? 0 : i * 7 % 23);
  for (const int low : {length - 1, 0}) {
    Numbers expected(length, start);
    for (int i = 0; i < length; ++i) {
      for (int at = i - low; at < i - low + length; ++at) {
        expected[i] = combine(expected[i], at >= 0 && at < length ? input[at] : start);
      }
    }
    const std::string body = fmt::format(
        "%s = stablehlo.constant dense<{0}> : tensor<i32>\n"
        "%r = \"stablehlo.reduce_window\"(%0, %s) ({1}) {{window_dimensions = array<i64: {2}>, "
        "padding = dense<[[{3}, {4}]]> : tensor<1x2xi64>}} : (tensor<{2}xi32>, tensor<i32>) -> "
        "tensor<{2}xi32>",
        start, region, length, low, length - 1 - low);
    Check({{body, {ListOf(input)}, {ListOf(expected)}}});
  }
}

TEST(ExactValues, CumulativeWindowsKeepTheirOrderAndTheirPadding) {
  const auto first_nonzero = [](const char* first, const char* second) {
    return fmt::format(R"({{ ^bb0(%a: tensor<i32>, %b: tensor<i32>):
        %z = stablehlo.constant dense<0> : tensor<i32>
        %c = stablehlo.compare NE, {0}, %z : (tensor<i32>, tensor<i32>) -> tensor<i1>
        %d = stablehlo.select %c, {0}, {1} : tensor<i1>, tensor<i32>
        stablehlo.return %d : tensor<i32> }})",
                       first, second);
  };
  for (const int length : {4, 40, 1031}) {
    CheckCumulative(
        first_nonzero("%a", "%b"), [](int a, int b) { return a != 0 ? a : b; }, 0, length);
    CheckCumulative(
        first_nonzero("%b", "%a"), [](int a, int b) { return b != 0 ? b : a; }, 99, length);
    CheckCumulative(Applying("add"), std::plus(), 5, length);
  }
  CheckCumulative(Applying("subtract"), std::minus(), 1, 40);
}

}  // namespace
}  // namespace tpuvp::compiler
