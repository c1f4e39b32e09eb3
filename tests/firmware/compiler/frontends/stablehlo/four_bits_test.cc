// Packed 4-bit tensors, and the microscaling formats.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "firmware/compiler/frontends/stablehlo/reader.h"
#include "firmware/compiler/ir/graph/graph_text.h"
#include "tests/firmware/compiler/frontends/stablehlo/simulated_operation.h"

namespace tpuvp::compiler {
namespace {

using testing::ElementsAre;

constexpr const char* kMatrix = "[[-8, 7, 1], [2, -3, 4], [5, 6, -7], [0, -1, 3]] : 4x3xi4";

// clang-format off
TEST(FourBits, ViewsUpdatesAndGathersFindTheirHalvesOfBytes) {
  const auto gather = [](const char* offset, int collapsed, const char* sizes) {
    return fmt::format("\"stablehlo.gather\"(%0, %1) {{dimension_numbers = #stablehlo.gather<offset_dims = [{0}], collapsed_slice_dims = [{1}], "
                       "start_index_map = [{1}], index_vector_dim = 1>, slice_sizes = array<i64: {2}>}}", offset, collapsed, sizes);
  };
  Check({
      {"stablehlo.convert %0", {kMatrix}, {"[[-8, 7, 1], [2, -3, 4], [5, 6, -7], [0, -1, 3]] : 4x3xi32"}},
      {"stablehlo.convert %0", {"[15, 0, 9] : 3xui4"}, {"[15.0, 0.0, 9.0] : 3xbf16"}},
      {"stablehlo.add %0, %1", {"[-3, 5, 1] : 3xi4", "[-3, 5, 1] : 3xi4"}, {"[-6, -6, 2] : 3xi4"}},
      {"stablehlo.transpose %0, dims = [1, 0]", {kMatrix}, {"[[-8, 2, 5, 0], [7, -3, 6, -1], [1, 4, -7, 3]] : 3x4xi4"}},
      {"stablehlo.slice %0 [1:4, 0:2]", {kMatrix}, {"[[2, -3], [5, 6], [0, -1]] : 3x2xi4"}},
      {"stablehlo.dynamic_slice %0, %1, %2, sizes = [1, 2]", {kMatrix, "3 : i32", "1 : i32"}, {"[[-1, 3]] : 1x2xi4"}},
      {"stablehlo.dynamic_update_slice %0, %1, %2, %3", {kMatrix, "[[-2, -4], [-5, -6]] : 2x2xi4", "1 : i32", "1 : i32"},
       {"[[-8, 7, 1], [2, -2, -4], [5, -5, -6], [0, -1, 3]] : 4x3xi4"}},
      {gather("1", 0, "1, 3"), {kMatrix, "[3, 0, 9, -1] : 4xi32"}, {"[[0, -1, 3], [-8, 7, 1], [0, -1, 3], [-8, 7, 1]] : 4x3xi4"}},
      {gather("0", 1, "4, 1"), {kMatrix, "[2, 0] : 2xi32"}, {"[[1, -8], [4, 2], [-7, 5], [3, 0]] : 4x2xi4"}},
  });
}

TEST(FourBits, MicroscalingFormatsRoundAsSpecified) {
  const std::string all = "[0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0, -0.0, -0.5, -1.0, -1.5, -2.0, -3.0, -4.0, -6.0]";
  const std::string codes = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15] : 16xui4";
  Check({
      {"stablehlo.convert %0", {all + " : 16xf4E2M1FN"}, {all + " : 16xf32"}},
      {"stablehlo.bitcast_convert %0", {all + " : 16xf4E2M1FN"}, {codes}},
      {"stablehlo.bitcast_convert %0", {codes}, {all + " : 16xf4E2M1FN"}},
      {"stablehlo.convert %0", {"[0.25, 0.26, 0.75, 2.5, 5.0, -100.0] : 6xf32"}, {"[0.0, 0.5, 1.0, 2.0, 4.0, -6.0] : 6xf4E2M1FN"}},
      {"stablehlo.convert %0", {"[0x00, 0x7F, 0xFE, 0xFF] : 4xf8E8M0FNU"}, {"[0x00400000, 1.0, 0x7F000000, 0x7FC00000] : 4xf32"}},
      {"stablehlo.convert %0", {"[1.49, 1.5, 3.0, 0.0, -1.0, 1.0e-44] : 6xf32"}, {"[0x7F, 0x80, 0x81, 0xFF, 0xFF, 0x00] : 6xf8E8M0FNU"}},
      {"stablehlo.bitcast_convert %0", {"[0, 1, 127, 255] : 4xui8"}, {"[0x00, 0x01, 0x7F, 0xFF] : 4xf8E8M0FNU"}},
      {"stablehlo.bitcast_convert %0", {"[0x00, 0x01, 0x7F, 0xFF] : 4xf8E8M0FNU"}, {"[0, 1, 127, 255] : 4xui8"}},
      {"stablehlo.dot %0, %1", {"[[1.5, -6.0]] : 1x2xf4E2M1FN", "[0.5, 3.0] : 2xf4E2M1FN"}, {"[-17.25] : 1xf32"}},
  }, kEveryBit);
}
// clang-format on

TEST(FourBits, ACacheStaysPackedThroughALoopThatUpdatesIt) {
  const Graph graph = ReadStablehlo(R"mlir(
func.func @main(%cache: tensor<64x8xi4>, %row: tensor<1x8xi4>) -> tensor<64x8xi4> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %r:2 = stablehlo.while(%i = %zero, %c = %cache) : tensor<i32>, tensor<64x8xi4> cond {
    %end = stablehlo.constant dense<5> : tensor<i32>
    %go = stablehlo.compare LT, %i, %end : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  } do {
    %one = stablehlo.constant dense<1> : tensor<i32>
    %next = stablehlo.add %i, %one : tensor<i32>
    %d = stablehlo.dynamic_update_slice %c, %row, %i, %zero
        : (tensor<64x8xi4>, tensor<1x8xi4>, tensor<i32>, tensor<i32>) -> tensor<64x8xi4>
    stablehlo.return %next, %d : tensor<i32>, tensor<64x8xi4>
  }
  return %r#1 : tensor<64x8xi4>
})mlir",
                                    "m.mlir", {1 << 16, 128});
  EXPECT_THAT(graph.manifest.tensors[0].shape, ElementsAre(64, 8));
  EXPECT_EQ(graph.manifest.tensors[0].form.packed_dimension, 0);
  EXPECT_EQ(TypeText(graph.body.parameters[0].type()), "u8[32, 8]");
  EXPECT_EQ(TypeText(graph.body.results[0].type()), "u8[32, 8]");
  EXPECT_THAT(GraphText(graph), testing::Not(testing::HasSubstr("i4[64, 8]")));
}

}  // namespace
}  // namespace tpuvp::compiler
