// What torch-mlir, torch_xla, TensorFlow and Shardy write, and JAX does not.

#include <gtest/gtest.h>

#include "tests/firmware/compiler/frontends/stablehlo/simulated_operation.h"

namespace tpuvp::compiler {
namespace {

// clang-format off
TEST(OtherProducers, ConstantsOfOtherDialectsAndOfF64) {
  Check({
      {"%r = arith.constant dense<[3, 4]> : tensor<2xi64>\n", {}, {"[3, 4] : 2xi64"}},
      {"%r = sdy.constant dense<[3.0, 4.0]> : tensor<2xf32>\n", {}, {"[3.0, 4.0] : 2xf32"}},
      {"\"tf.Const\"() {value = dense<[3, 4]> : tensor<2xi8>, device = \"\", _output_shapes = [#tf_type.shape<2>]}", {}, {"[3, 4] : 2xi8"}},
      {"\"chlo.constant_like\"(%0) {value = 0x3FC00000 : f32}", {"[0.0, 0.0] : 2xf32"}, {"[1.5, 1.5] : 2xf32"}},
      {"%c = arith.constant dense<[1.0039062501, -2.5]> : tensor<2xf64>\n"
       "%b = stablehlo.broadcast_in_dim %c, dims = [0] : (tensor<2xf64>) -> tensor<2x2xf64>\n"
       "%r = stablehlo.convert %b : (tensor<2x2xf64>) -> tensor<2x2xbf16>", {}, {"[[0x3F81, 0x3F81], [-2.5, -2.5]] : 2x2xbf16"}},
      {"%c = stablehlo.constant dense<[16777217.5, -2.5, 1.0e30]> : tensor<3xf64>\n"
       "%r = stablehlo.convert %c : (tensor<3xf64>) -> tensor<3xi32>", {}, {"[16777217, -2, 2147483647] : 3xi32"}},
  }, kEveryBit);
}

TEST(OtherProducers, BatchNorms) {
  const std::string x = "[[1.0, 2.0], [5.0, 10.0]] : 2x2xf32";
  const std::string scale = "[2.0, 3.0] : 2xf32";
  const std::string offset = "[0.5, 1.0] : 2xf32";
  const std::string mean = "[3.0, 6.0] : 2xf32";
  Check({
      {"\"stablehlo.batch_norm_inference\"(%0, %1, %2, %3, %4) <{epsilon = 1.0 : f32, feature_index = 1 : i64}>",
       {x, scale, offset, mean, "[3.0, 15.0] : 2xf32"}, {"[[-1.5, -2.0], [2.5, 4.0]] : 2x2xf32"}},
      {"\"stablehlo.batch_norm_training\"(%0, %1, %2) <{epsilon = 0.0 : f32, feature_index = 1 : i64}>",
       {x, scale, offset}, {"[[-1.5, -2.0], [2.5, 4.0]] : 2x2xf32", mean, "[4.0, 16.0] : 2xf32"}},
      // The deviation is 4, so the normalised values are -0.5 and 0.5.
      {"\"stablehlo.batch_norm_grad\"(%0, %1, %2, %3, %4) <{epsilon = 12.0 : f32, feature_index = 0 : i64}>",
       {"[[1.0, 5.0]] : 1x2xf32", "[2.0] : 1xf32", "[3.0] : 1xf32", "[4.0] : 1xf32", "[[1.0, 9.0]] : 1x2xf32"},
       {"[[-1.5, 1.5]] : 1x2xf32", "[4.0] : 1xf32", "[10.0] : 1xf32"}},
  });
}

TEST(OtherProducers, Einsums) {
  const std::string a = "[[1, 2], [3, 4]] : 2x2xi32";
  const std::string b = "[[5, 6], [7, 8]] : 2x2xi32";
  Check({
      {"stablehlo.einsum %0, %1, config = \"ab,bc->ca\"", {a, b}, {"[[19, 43], [22, 50]] : 2x2xi32"}},
      {"stablehlo.einsum %0, %1, config = \"ab,cb\"", {a, b}, {"[[17, 23], [39, 53]] : 2x2xi32"}},
      {"stablehlo.einsum %0, %1, config = \"ab,cc->a\"", {a, b}, {"[39, 91] : 2xi32"}},
      {"\"stablehlo.einsum\"(%0, %1) {einsum_config = \"...i,...i->...\"}", {a, "[[[1, 1]], [[1, 0]]] : 2x1x2xi32"}, {"[[3, 7], [1, 3]] : 2x2xi32"}},
      {"stablehlo.unary_einsum %0, config = \"aa->\"", {a}, {"5 : i32"}},
  });
}

TEST(OtherProducers, SmallestKAndIndexSelect) {
  Check({
      {"mhlo.topk(%0, k = 3, largest = false)", {"[3.0, -1.0, 0.0, -0.0, -1.0] : 5xf32"}, {"[-1.0, -1.0, -0.0] : 3xf32", "[1, 4, 3] : 3xi32"}},
      {"stablehlo.custom_call @mhlo.topk(%0) {mhlo.attributes = {k = 2 : i64, largest = false}}", {"[5, -128, 127] : 3xi8"}, {"[-128, 5] : 2xi8", "[1, 0] : 2xi32"}},
      {"\"stablehlo.torch_index_select\"(%0, %1) {dim = 1 : i64, batch_dims = 0 : i64}", {"[[1, 2, 3], [4, 5, 6]] : 2x3xi32", "[2, 0] : 2xi32"}, {"[[3, 1], [6, 4]] : 2x2xi32"}},
      {"\"stablehlo.torch_index_select\"(%0, %1) {dim = 1 : i64, batch_dims = 1 : i64}", {"[[1, 2, 3], [4, 5, 6]] : 2x3xi32", "[2, 0] : 2xi32"}, {"[3, 4] : 2xi32"}},
  }, kEveryBit);
}

TEST(OtherProducers, ApproximateTopKIsExactInEitherOrder) {
  const auto top_two = [](const std::string& direction) {
    return "%i = stablehlo.iota dim = 0 : tensor<4x2xi32>\n"
           "%r:2 = \"stablehlo.custom_call\"(%0, %i, %1, %2) ({\n"
           "^bb0(%a: tensor<f32>, %b: tensor<f32>, %m: tensor<i32>, %n: tensor<i32>):\n"
           "%c = stablehlo.compare " + direction + ", %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>\n"
           "stablehlo.return %c : tensor<i1>\n"
           "}) {call_target_name = \"ApproxTopK\", mhlo.backend_config = {reduction_dim = 0 : i64}} : "
           "(tensor<4x2xf32>, tensor<4x2xi32>, tensor<f32>, tensor<i32>) -> (tensor<2x2xf32>, tensor<2x2xi32>)";
  };
  const std::vector<std::string> arguments = {"[[3.0, -1.0], [7.0, -5.0], [-2.0, 4.0], [5.0, -1.0]] : 4x2xf32", "0.0 : f32", "-1 : i32"};
  Check({
      {top_two("GT"), arguments, {"[[7.0, 4.0], [5.0, -1.0]] : 2x2xf32", "[[1, 2], [3, 0]] : 2x2xi32"}},
      {top_two("LT"), arguments, {"[[-2.0, -5.0], [3.0, -1.0]] : 2x2xf32", "[[2, 1], [0, 0]] : 2x2xi32"}},
  }, kEveryBit);
}

TEST(OtherProducers, HighHalvesOfProducts) {
  Check({
      {"chlo.mulhi %0, %1", {"[-128, 100] : 2xi8", "[127, 100] : 2xi8"}, {"[-64, 39] : 2xi8"}},
      {"chlo.mulhi %0, %1", {"[65535] : 1xui16", "[65535] : 1xui16"}, {"[65534] : 1xui16"}},
      {"chlo.mulhi %0, %1", {"[-65536] : 1xi32", "[196608] : 1xi32"}, {"[-3] : 1xi32"}},
      {"chlo.mulhi %0, %1", {"[18446744073709551615] : 1xui64", "[18446744073709551615] : 1xui64"}, {"[18446744073709551614] : 1xui64"}},
      {"chlo.mulhi %0, %1", {"[-4294967296, -1] : 2xi64", "[12884901888, -1] : 2xi64"}, {"[-3, 0] : 2xi64"}},
  });
}

TEST(OtherProducers, ImplicitBroadcastsAndStaticResultsOfDynamicOperations) {
  const std::string a = "[[1, 2], [3, 4]] : 2x2xi32";
  Check({
      {"chlo.broadcast_add %0, %1", {a, "[10, 20] : 2xi32"}, {"[[11, 22], [13, 24]] : 2x2xi32"}},
      {"chlo.broadcast_compare %0, %1 {broadcast_dimensions = array<i64: 0>, comparison_direction = #chlo<comparison_direction GT>}",
       {a, "[1, 4] : 2xi32"}, {"[[false, true], [false, false]] : 2x2xi1"}},
      {"stablehlo.dynamic_reshape %0, %1", {a, "[4] : 1xi32"}, {"[1, 2, 3, 4] : 4xi32"}},
  });
}

TEST(OtherProducers, RegionsMayHaveAWiderType) {
  Check({{"\"stablehlo.scatter\"(%0, %1, %2) (" + Applying("add", "f32") + ") {scatter_dimension_numbers = #stablehlo.scatter<"
          "inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}",
          {"[256.0, 2.0] : 2xbf16", "[[0], [1]] : 2x1xi32", "[1.0, 1.0] : 2xbf16"}, {"[257.0, 3.0] : 2xf32"}}}, kEveryBit);
}
// clang-format on

}  // namespace
}  // namespace tpuvp::compiler
