#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>

#include "tests/firmware/compiler/frontends/stablehlo/simulated_operation.h"

namespace tpuvp::compiler {
namespace {

// 0x7F800000 is infinity, and 0x7FC00000 is NaN.
// clang-format off
TEST(Operations, AWindowOverOneElementAndItsPaddingReadsEachTap) {
  Check({{R"(%zero = stablehlo.constant dense<0> : tensor<i32>
    %r = "stablehlo.select_and_scatter"(%0, %1, %zero) <{window_dimensions = array<i64: 3>, window_strides = array<i64: 2>}> ({
    ^bb0(%a: tensor<i32>, %b: tensor<i32>):
      %c = stablehlo.compare GE, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %c : tensor<i1>
    }, {
    ^bb0(%a: tensor<i32>, %b: tensor<i32>):
      %c = stablehlo.add %a, %b : tensor<i32>
      stablehlo.return %c : tensor<i32>
    }) : (tensor<4xi32>, tensor<1xi32>, tensor<i32>) -> tensor<4xi32>)",
    {"[3, 2, 1, 9] : 4xi32", "[5] : 1xi32"}, {"[5, 0, 0, 0] : 4xi32"}}});
}

TEST(Operations, NarrowIntegersWrap) {
  Check({
      {"stablehlo.add %0, %1", {"[100, -128] : 2xi8", "[100, -1] : 2xi8"}, {"[-56, 127] : 2xi8"}},
      {"stablehlo.divide %0, %1", {"[-7, 5, -128] : 3xi8", "[2, 0, -1] : 3xi8"}, {"[-3, -1, -128] : 3xi8"}},
      {"stablehlo.shift_right_logical %0, %1", {"[-2, -2] : 2xi8", "[1, 8] : 2xi8"}, {"[127, 0] : 2xi8"}},
      {"stablehlo.shift_right_arithmetic %0, %1", {"[128, 128] : 2xui8", "[1, 99] : 2xui8"}, {"[192, 255] : 2xui8"}},
      {"stablehlo.count_leading_zeros %0", {"[0, 1, -1] : 3xi16"}, {"[16, 15, 0] : 3xi16"}},
      {"stablehlo.popcnt %0", {"[-1, 5] : 2xi8"}, {"[8, 2] : 2xi8"}},
      {"stablehlo.power %0, %1", {"[3, 2, -1, 0] : 4xi8", "[5, -1, -3, 0] : 4xi8"}, {"[-13, 0, -1, 1] : 4xi8"}},
      {"stablehlo.not %0", {"[true, false] : 2xi1"}, {"[false, true] : 2xi1"}},
  });
}

TEST(Operations, WideIntegersCarryBetweenTheirHalves) {
  const std::string a = "[4294967295, -10000000000] : 2xi64";
  Check({
      {"stablehlo.add %0, %1", {a, "[1, 3] : 2xi64"}, {"[4294967296, -9999999997] : 2xi64"}},
      {"stablehlo.multiply %0, %1", {a, "[4294967297, -7] : 2xi64"}, {"[-1, 70000000000] : 2xi64"}},
      {"stablehlo.divide %0, %1", {a, "[0, 3] : 2xi64"}, {"[-1, -3333333333] : 2xi64"}},
      {"stablehlo.remainder %0, %1", {a, "[10, 3] : 2xi64"}, {"[5, -1] : 2xi64"}},
      {"stablehlo.shift_left %0, %1", {a, "[4, 64] : 2xi64"}, {"[68719476720, 0] : 2xi64"}},
      {"stablehlo.shift_right_arithmetic %0, %1", {a, "[31, 33] : 2xi64"}, {"[1, -2] : 2xi64"}},
      {"stablehlo.compare LT, %0, %1", {a, "[1, 1] : 2xi64"}, {"[false, true] : 2xi1"}},
      {"stablehlo.convert %0", {a}, {"[4294967296.0, -1.0e10] : 2xf32"}},
      {"stablehlo.convert %0", {"[-1.0e10, 1.0e30, 0x7FC00000] : 3xf32"}, {"[-10000000000, 9223372036854775807, 0] : 3xi64"}},
  });
}

TEST(Operations, ConversionsRoundSaturateAndReinterpret) {
  Check({
      {"stablehlo.convert %0", {"[-1.9, 300.0, -300.0] : 3xf32"}, {"[-1, 127, -128] : 3xi8"}},
      {"%h = stablehlo.convert %0 : (tensor<2xf32>) -> tensor<2xbf16>\n"
       "%r = stablehlo.convert %h : (tensor<2xbf16>) -> tensor<2xf32>", {"[257.0, 259.0] : 2xf32"}, {"[256.0, 260.0] : 2xf32"}},
      {"stablehlo.bitcast_convert %0", {"[1.0] : 1xf32"}, {"[[0, 0, 128, 63]] : 1x4xui8"}},
      {"stablehlo.bitcast_convert %0", {"[[1, 2], [-1, -1]] : 2x2xi32"}, {"[8589934593, -1] : 2xi64"}},
      {"stablehlo.bitcast_convert %0", {"[1.0, -2.0, 0x0001, 0x7C00] : 4xf16"}, {"[15360, 49152, 1, 31744] : 4xui16"}},
      {"stablehlo.bitcast_convert %0", {"[15360, 32769] : 2xui16"}, {"[1.0, 0x8001] : 2xf16"}},
      {"stablehlo.reduce_precision %0, format = e4m1", {"[1.3, 1.75, 999.0, 0.001] : 4xf32"}, {"[1.5, 2.0, 0x7F800000, 0.0] : 4xf32"}},
      {"stablehlo.compare LT, %0, %1, TOTALORDER", {"[-0.0, 0x7F800000] : 2xf32", "[0.0, 0x7FC00000] : 2xf32"}, {"[true, true] : 2xi1"}},
  });
}

TEST(Operations, FloatsKeepTheirSpecialCases) {
  Check({
      {"stablehlo.power %0, %1", {"[-2.0, -2.0, 0.0, 1.0, -0.0, 9.0] : 6xf32", "[3.0, 0.5, 0.0, 0x7FC00000, -1.0, 0.5] : 6xf32"},
       {"[-8.0, 0x7FC00000, 1.0, 1.0, 0xFF800000, 3.0] : 6xf32"}},
      {"stablehlo.atan2 %0, %1", {"[1.0, -0.0, 0.0, 0x7F800000] : 4xf32", "[-1.0, -0.0, 0.0, 0x7F800000] : 4xf32"},
       {"[2.3561945, -3.1415927, 0.0, 0.7853982] : 4xf32"}},
      {"stablehlo.round_nearest_afz %0", {"[2.5, -0.5, 0.49999997, -0.2] : 4xf32"}, {"[3.0, -1.0, 0.0, -0.0] : 4xf32"}},
      {"stablehlo.sign %0", {"[-3.0, -0.0, 0x7FC00000] : 3xf32"}, {"[-1.0, -0.0, 0x7FC00000] : 3xf32"}},
      {"chlo.next_after %0, %1", {"[1.0, -1.0, 2.0] : 3xbf16", "[2.0, 2.0, 2.0] : 3xbf16"}, {"[0x3F81, 0xBF7F, 2.0] : 3xbf16"}},
      // erf(0.5), -erf(2) and 1.
      {"chlo.erf_inv %0", {"[0.52049988, -0.99532227, 1.0] : 3xf32"}, {"[0.5, -2.0, 0x7F800000] : 3xf32"}},
      // -gamma, and 2 - gamma - 2 ln 2.
      {"chlo.digamma %0", {"[1.0, -0.5, -2.0] : 3xf32"}, {"[-0.57721566, 0.036489974, 0x7FC00000] : 3xf32"}},
      // pi^2 / 6, and pi^4 / 90 - 1.
      {"chlo.zeta %0, %1", {"[2.0, 4.0] : 2xf32", "[1.0, 2.0] : 2xf32"}, {"[1.6449341, 0.082323234] : 2xf32"}},
      {"chlo.polygamma %0, %1", {"[1.0, 2.0] : 2xf32", "[0.5, 1.0] : 2xf32"}, {"[4.9348022, -2.4041138] : 2xf32"}},
  });
}

TEST(Operations, LayoutsMoveElements) {
  const std::string x = "[[1, 2, 3], [4, 5, 6]] : 2x3xi32";
  Check({
      {"stablehlo.transpose %0, dims = [1, 0]", {x}, {"[[1, 4], [2, 5], [3, 6]] : 3x2xi32"}},
      {"stablehlo.slice %0 [1:2, 0:3:2]", {x}, {"[[4, 6]] : 1x2xi32"}},
      {"stablehlo.concatenate %0, %1, dim = 1", {x, "[[7], [8]] : 2x1xi32"}, {"[[1, 2, 3, 7], [4, 5, 6, 8]] : 2x4xi32"}},
      {"stablehlo.pad %0, %1, low = [1, 0], high = [-1, 1], interior = [0, 0]", {x, "9 : i32"}, {"[[9, 9, 9, 9], [1, 2, 3, 9]] : 2x4xi32"}},
      {"stablehlo.pad %0, %1, low = [0, -1], high = [0, 0], interior = [0, 1]", {x, "9 : i32"}, {"[[9, 2, 9, 3], [9, 5, 9, 6]] : 2x4xi32"}},
      {"stablehlo.dynamic_slice %0, %1, %2, sizes = [1, 2]", {x, "-4294967295 : i64", "4294967296 : i64"}, {"[[2, 3]] : 1x2xi32"}},
      {"stablehlo.dynamic_update_slice %0, %1, %2, %3", {x, "[[7, 8]] : 1x2xi32", "200 : ui8", "1 : ui8"}, {"[[1, 2, 3], [4, 7, 8]] : 2x3xi32"}},
  });
}

TEST(Operations, GathersClampAndScattersDrop) {
  const std::string x = "[[1, 2, 3], [4, 5, 6]] : 2x3xi32";
  Check({
      {"\"stablehlo.gather\"(%0, %1) {dimension_numbers = #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [1], "
       "start_index_map = [1], index_vector_dim = 1>, slice_sizes = array<i64: 2, 1>}",
       {x, "[9, -1, 1] : 3xi32"}, {"[[3, 1, 2], [6, 4, 5]] : 2x3xi32"}},
      {"\"stablehlo.gather\"(%0, %1) {dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [1], operand_batching_dims = [0], "
       "start_indices_batching_dims = [0], start_index_map = [1], index_vector_dim = 1>, slice_sizes = array<i64: 1, 1>}",
       {x, "[[2], [0]] : 2x1xi32"}, {"[3, 4] : 2xi32"}},
      {"\"stablehlo.scatter\"(%0, %1, %2) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], "
       "inserted_window_dims = [1], scatter_dims_to_operand_dims = [1], index_vector_dim = 1>}> (" + Applying("add") + ")",
       {x, "[2, 3, 2] : 3xi32", "[[10, 20], [30, 40], [50, 60]] : 3x2xi32"}, {"[[1, 2, 63], [4, 5, 86]] : 2x3xi32"}},
      {"\"stablehlo.scatter\"(%0, %1, %2) <{scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], input_batching_dims = [1], "
       "scatter_indices_batching_dims = [1], scatter_dims_to_operand_dims = [0], index_vector_dim = 0>}> (" + Applying("subtract") + ")",
       {x, "[[1, 2, 0]] : 1x3xi32", "[10, 20, 30] : 3xi32"}, {"[[1, 2, -27], [-6, 5, 6]] : 2x3xi32"}},
  });
}

TEST(Operations, SortsAreStable) {
  Check({
      {"\"stablehlo.sort\"(%0, %1) ({ ^bb0(%a: tensor<i32>, %b: tensor<i32>, %c: tensor<i8>, %d: tensor<i8>): "
       "%e = stablehlo.compare GT, %a, %b : tensor<i1> stablehlo.return %e : tensor<i1> })",
       {"[-1, 3, -1, 3, -2] : 5xi32", "[5, 4, 3, 2, 1] : 5xi8"}, {"[3, 3, -1, -1, -2] : 5xi32", "[4, 2, 5, 3, 1] : 5xi8"}},
      {"chlo.top_k(%0, k = 2)", {"[[1.0, 5.0, 5.0], [-1.0, -3.0, -2.0]] : 2x3xf32"}, {"[[5.0, 5.0], [-1.0, -2.0]] : 2x2xf32", "[[1, 2], [0, 2]] : 2x2xi32"}},
  });
}

TEST(Operations, WindowsReduceScanAndScatter) {
  const std::string x = "[1, 4, 2, 3] : 4xi32";
  const auto window = [](const char* attributes) {
    return fmt::format("\"stablehlo.reduce_window\"(%0, %1) <{{{}}}> ({})", attributes, Applying("add"));
  };
  Check({
      {window("window_dimensions = array<i64: 2>, window_dilations = array<i64: 2>, padding = dense<[[1, 0]]> : tensor<1x2xi64>"),
       {x, "0 : i32"}, {"[4, 3, 7] : 3xi32"}},
      {window("window_dimensions = array<i64: 4>, padding = dense<[[3, 0]]> : tensor<1x2xi64>"), {x, "0 : i32"}, {"[1, 5, 7, 10] : 4xi32"}},
      {window("window_dimensions = array<i64: 4>, padding = dense<[[0, 3]]> : tensor<1x2xi64>"), {x, "0 : i32"}, {"[10, 9, 5, 3] : 4xi32"}},
      {"\"stablehlo.select_and_scatter\"(%0, %1, %2) <{window_dimensions = array<i64: 2>, padding = dense<[[1, 0]]> : tensor<1x2xi64>}> (" +
           Applying("compare GE,", "i32", "i1") + ", " + Applying("add") + ")",
       {"[-5, 4, 2, 2] : 4xi32", "[1, 10, 100, 1000] : 4xi32", "0 : i32"}, {"[1, 110, 1000, 0] : 4xi32"}},
  });
}

TEST(Operations, LongReductionsRunInStages) {
  const std::string iota = "%x = stablehlo.iota dim = 0 : tensor<10007xi32>\n";
  Check({
      {iota + "%r = stablehlo.reduce(%x init: %0) applies stablehlo.add across dimensions = [0] : (tensor<10007xi32>, tensor<i32>) -> tensor<i32>",
       {"5 : i32"}, {"50065026 : i32"}},
      {iota + "%s = \"stablehlo.reduce_window\"(%x, %0) <{window_dimensions = array<i64: 10007>, padding = dense<[[10006, 0]]> : tensor<1x2xi64>}> (" +
           Applying("add") + ") : tensor<10007xi32>\n%r = stablehlo.slice %s [6:10007:5000] : (tensor<10007xi32>) -> tensor<3xi32>",
       {"0 : i32"}, {"[21, 12532521, 50065021] : 3xi32"}},
      // The first of the three largest remainders by 3000.
      {iota + "%m = stablehlo.constant dense<3000> : tensor<10007xi32>\n%v = stablehlo.remainder %x, %m : tensor<10007xi32>\n"
       "%r:2 = stablehlo.reduce(%v init: %0), (%x init: %0) across dimensions = [0] : tensor<i32>, tensor<i32>\n"
       "reducer(%a: tensor<i32>, %b: tensor<i32>) (%i: tensor<i32>, %j: tensor<i32>) {\n"
       "%keep = stablehlo.compare GE, %a, %b : tensor<i1>\n%c = stablehlo.select %keep, %a, %b : tensor<i32>\n"
       "%k = stablehlo.select %keep, %i, %j : tensor<i32>\nstablehlo.return %c, %k : tensor<i32>, tensor<i32> }",
       {"-1 : i32"}, {"2999 : i32", "2999 : i32"}},
  });
}

TEST(Operations, ProductsTakeEveryTypeAndGrouping) {
  const auto convolution = [](const char* attributes) {
    return fmt::format("stablehlo.convolution(%0, %1) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {}", attributes);
  };
  Check({
      {"stablehlo.dot %0, %1", {"[[100, -100]] : 1x2xi8", "[[200], [3]] : 2x1xui8"}, {"[[19700]] : 1x1xi32"}},
      {"stablehlo.dot %0, %1", {"[100000, 3] : 2xi32", "[20000, -1] : 2xi32"}, {"1999999997 : i32"}},
      {"stablehlo.dot %0, %1", {"[257.0, 1.0] : 2xf32", "[1.0, 2.0] : 2xf32"}, {"258.0 : f32"}},
      {"stablehlo.dot %0, %1, precision = [HIGH, HIGH]", {"[257.0, 1.0] : 2xf32", "[1.0, 2.0] : 2xf32"}, {"259.0 : f32"}},
      {convolution("{pad = [[1, 0]], lhs_dilate = [2], reverse = [true]}"),
       {"[[[1.0, 2.0]]] : 1x1x2xf32", "[[[10.0, 1.0]]] : 1x1x2xf32"}, {"[[[10.0, 1.0, 20.0]]] : 1x1x3xf32"}},
      {convolution("{stride = [2]} {feature_group_count = 2 : i64}"),
       {"[[[1, 2, 3, 4], [5, 6, 7, 8]]] : 1x2x4xi8", "[[[1, 1]], [[2, -1]]] : 2x1x2xi8"}, {"[[[3, 7], [4, 6]]] : 1x2x2xi32"}},
      {convolution("{rhs_dilate = [2]} {batch_group_count = 2 : i64}"),
       {"[[[1, 2, 3]], [[4, 5, 6]]] : 2x1x3xi8", "[[[1, 1]], [[2, -1]]] : 2x1x2xi8"}, {"[[[4], [2]]] : 1x2x1xi32"}},
  });
}

TEST(Operations, ControlFlowFollowsTheData) {
  const std::string choice = "\"stablehlo.case\"(%0) ({ stablehlo.return %1 : tensor<f32> }, "
                             "{ %n = stablehlo.negate %1 : tensor<f32> stablehlo.return %n : tensor<f32> })";
  Check({
      {"%r = " + choice + " : (tensor<i32>) -> tensor<f32>\n", {"0 : i32", "2.0 : f32"}, {"2.0 : f32"}},
      {"%r = " + choice + " : (tensor<i32>) -> tensor<f32>\n", {"-1 : i32", "2.0 : f32"}, {"-2.0 : f32"}},
      {"%r:2 = stablehlo.while(%x = %0, %limit = %1) : tensor<i64>, tensor<i64>\n"
       "cond { %c = stablehlo.compare LT, %x, %limit : tensor<i1> stablehlo.return %c : tensor<i1> }\n"
       "do { %y = stablehlo.multiply %x, %0 : tensor<i64> stablehlo.return %y, %limit : tensor<i64>, tensor<i64> }",
       {"1000 : i64", "5000000000 : i64"}, {"1000000000000 : i64", "5000000000 : i64"}},
      {"%t = stablehlo.tuple %0, %1 : tuple<tensor<i8>, tensor<f32>>\n"
       "%r = stablehlo.get_tuple_element %t[1] : (tuple<tensor<i8>, tensor<f32>>) -> tensor<f32>", {"1 : i8", "2.0 : f32"}, {"2.0 : f32"}},
      {"\"stablehlo.map\"(%0, %1) <{dimensions = array<i64: 0>}> (" + Applying("subtract") + ")", {"[5, 7] : 2xi32", "[1, 9] : 2xi32"}, {"[4, -2] : 2xi32"}},
  });
}

// The known answer of Philox 4x32-10 for a key and a counter of zero.
TEST(Operations, RandomBitsArePhilox) {
  Check({{"stablehlo.rng_bit_generator %0, algorithm = PHILOX", {"[0, 0, 0] : 3xui64"},
          {"[0, 1, 0] : 3xui64", "[0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8] : 4xui32"}}});
}
// clang-format on

TEST(Operations, FunctionsMatchTheHostsLibrary) {
  const std::pair<const char*, double (*)(double)> functions[] = {
      {"tan", std::tan},
      {"asin", std::asin},
      {"acos", std::acos},
      {"sinh", std::sinh},
      {"cosh", std::cosh},
      {"asinh", std::asinh},
      {"acosh", std::acosh},
      {"atanh", std::atanh},
      {"cbrt", std::cbrt},
      {"lgamma", std::lgamma},
      {"logistic", [](double x) { return 1 / (1 + std::exp(-x)); }},
      {"bessel_i1e",
       [](double x) {
         return std::copysign(std::cyl_bessel_i(1, std::abs(x)), x) / std::exp(std::abs(x));
       }},
  };
  constexpr float kPoints[] = {-80.25, -3.5, -0.75, -1e-6, 1e-3, 0.5, 3.25, 30, 89};
  for (const auto& [name, function] : functions) {
    std::string points;
    std::string values;
    for (const float x : kPoints) {
      points += fmt::format("{}, ", x);
      values += fmt::format("{}, ", function(x));
    }
    Check({{fmt::format("chlo.{} %0", name),
            {"[" + points + "] : 9xf32"},
            {"[" + values + "] : 9xf32"}}});
  }
}

}  // namespace
}  // namespace tpuvp::compiler
