#include <gtest/gtest.h>

#include "tests/firmware/compiler/passes/timed_model.h"

namespace tpuvp {
namespace {

constexpr int64_t kMebibyte = 1 << 20;

TEST(Indexing, ALookupReadsItsCodesAndWritesItsScaledValuesOnce) {
  const TimedModel model(
      "%t: tensor<16xbf16>, %c: tensor<1048576xui8>",
      R"(%g = "stablehlo.gather"(%t, %c) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1>}> : (tensor<16xbf16>, tensor<1048576xui8>) -> tensor<1048576xbf16>
         %r = stablehlo.multiply %g, %g : tensor<1048576xbf16>)",
      "tensor<1048576xbf16>");
  EXPECT_NEAR(model.read_bytes(), kMebibyte, 1024);
  EXPECT_EQ(model.written_bytes(), 2 * kMebibyte);
  EXPECT_LT(model.At("/instructions"), 10000);
}

TEST(Indexing, AScatterIntoALargeTableMovesOnlyTheRowsThatItUpdates) {
  const TimedModel model(
      "%t: tensor<65536x1024xf32> {jax.buffer_donor = true}, %i: tensor<1024x1xi32>, "
      "%u: tensor<1024x1024xf32>",
      R"(%r = "stablehlo.scatter"(%t, %i, %u) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
         ^bb0(%a: tensor<f32>, %b: tensor<f32>):
           %s = stablehlo.add %a, %b : tensor<f32>
           stablehlo.return %s : tensor<f32>
         }) : (tensor<65536x1024xf32>, tensor<1024x1xi32>, tensor<1024x1024xf32>) -> tensor<65536x1024xf32>)",
      "tensor<65536x1024xf32>");
  EXPECT_NEAR(model.read_bytes(), 8 * kMebibyte, kMebibyte / 16.0);
  EXPECT_NEAR(model.written_bytes(), 4 * kMebibyte, kMebibyte / 16.0);
}

TEST(Indexing, ASortPassesThroughHbmOnce) {
  const TimedModel model("%x: tensor<64x30000xi32>",
                         R"(%r = "stablehlo.sort"(%x) <{dimension = 1 : i64}> ({
         ^bb0(%a: tensor<i32>, %b: tensor<i32>):
           %s = stablehlo.compare LT, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
           stablehlo.return %s : tensor<i1>
         }) : (tensor<64x30000xi32>) -> tensor<64x30000xi32>)",
                         "tensor<64x30000xi32>");
  EXPECT_EQ(model.read_bytes(), 64 * 30000 * 4);
  EXPECT_EQ(model.written_bytes(), 64 * 30000 * 4);
}

TEST(Indexing, ATopKReadsLittleMoreThanItsInput) {
  const TimedModel model(
      "%x: tensor<32x131072xf32>",
      "%v, %r = chlo.top_k(%x, k = 10) : tensor<32x131072xf32> -> (tensor<32x10xf32>, "
      "tensor<32x10xi32>)",
      "tensor<32x10xi32>");
  EXPECT_LT(model.read_bytes() + model.written_bytes(), 18 * kMebibyte);
}

TEST(Indexing, AnApproximateTopKReadsLittleMoreThanItsInput) {
  const TimedModel model("%x: tensor<32x131072xf32>", R"(
    %i = stablehlo.iota dim = 1 : tensor<32x131072xi32>
    %none = stablehlo.constant dense<-1> : tensor<i32>
    %low = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %v, %r = stablehlo.custom_call @ApproxTopK(%x, %i, %low, %none) {called_computations = [@greater], mhlo.backend_config = {reduction_dim = 1 : i64}} : (tensor<32x131072xf32>, tensor<32x131072xi32>, tensor<f32>, tensor<i32>) -> (tensor<32x10xf32>, tensor<32x10xi32>))",
                         "tensor<32x10xi32>", {}, R"(
  func.func private @greater(%a: tensor<f32>, %b: tensor<f32>, %i: tensor<i32>, %j: tensor<i32>) -> tensor<i1> {
    %r = stablehlo.compare GT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    return %r : tensor<i1>
  })");
  EXPECT_LT(model.read_bytes() + model.written_bytes(), 18 * kMebibyte);
}

}  // namespace
}  // namespace tpuvp
