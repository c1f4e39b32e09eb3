#include <gmock/gmock.h>

#include "tests/firmware/compiler/passes/fused_model.h"

namespace tpuvp::compiler {
namespace {

TEST(Fusions, AMatmulTakesTheElementwiseWorkAfterIt) {
  const FusedModel model("%x: tensor<8x16xbf16>, %w: tensor<16x32xbf16>", R"(
    %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<8x16xbf16>, tensor<16x32xbf16>) -> tensor<8x32xf32>
    %r = stablehlo.abs %y : tensor<8x32xf32>)",
                         "tensor<8x32xf32>");
  ASSERT_EQ(model.Kernels().size(), 1);
  EXPECT_THAT(model.Kernels()[0]->fusion.Extents(), testing::ElementsAre(8, 32, 16));
  EXPECT_THAT(ToString(model.sequence, model.graph),
              testing::HasSubstr("t0 = sum of %0[16 a0 + 1 a2] * %1[1 a1 + 32 a2]"));
}

TEST(Fusions, ReductionsOverDifferentAxesAreTwoKernels) {
  const FusedModel model("%x: tensor<4x8x16xf32>", R"(
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %y = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [2] : (tensor<4x8x16xf32>, tensor<f32>) -> tensor<4x8xf32>
    %r = stablehlo.reduce(%y init: %zero) applies stablehlo.maximum across dimensions = [1] : (tensor<4x8xf32>, tensor<f32>) -> tensor<4xf32>)",
                         "tensor<4xf32>");
  EXPECT_EQ(model.Kernels().size(), 2);
}

}  // namespace
}  // namespace tpuvp::compiler
