#include <fmt/core.h>
#include <gtest/gtest.h>

#include <boost/json/parse.hpp>

#include "tests/firmware/compiler/passes/timed_model.h"
#include "tests/harness/files.h"
#include "tests/harness/process.h"

namespace tpuvp {
namespace {

TimedModel Centred(const std::vector<std::string>& settings) {
  return {"%x: tensor<512x1024xf32>", R"(
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %sum = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<512x1024xf32>, tensor<f32>) -> tensor<512xf32>
    %wide = stablehlo.broadcast_in_dim %sum, dims = [0] : (tensor<512xf32>) -> tensor<512x1024xf32>
    %r = stablehlo.subtract %x, %wide : tensor<512x1024xf32>)",
          "tensor<512x1024xf32>", settings};
}

TEST(Schedules, AReductionAndItsUserReadTheInputOnceUnlessThePolicyPartsThem) {
  constexpr int64_t kBytes = 512 * 1024 * 4;
  EXPECT_EQ(Centred({}).read_bytes(), kBytes);
  const TimedModel parted = Centred({"compiler.fuse_reductions=false"});
  EXPECT_EQ(parted.read_bytes(), 2 * kBytes);
  EXPECT_EQ(parted.written_bytes(), kBytes);  // The sums stay in VMEM.
}

TEST(Schedules, SumsOverOneTensorShareAPassThroughMemory) {
  const TimedModel model("%x: tensor<4096x512xf32>, %y: tensor<4096x512xf32>", R"(
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %xy = stablehlo.multiply %x, %y : tensor<4096x512xf32>
    %a = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<4096x512xf32>, tensor<f32>) -> tensor<512xf32>
    %b = stablehlo.reduce(%xy init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<4096x512xf32>, tensor<f32>) -> tensor<512xf32>
    %r = stablehlo.subtract %a, %b : tensor<512xf32>)",
                         "tensor<512xf32>",
                         {"vmem.size_kib=16384", "compiler.fuse_reductions=false"});
  EXPECT_EQ(model.read_bytes(), 2 * 4096 * 512 * 4);
}

TimedModel Layer(const std::vector<std::string>& settings) {
  return {"%x: tensor<256x512xbf16>, %w: tensor<512x2048xbf16>", R"(
    %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<256x512xbf16>, tensor<512x2048xbf16>) -> tensor<256x2048xbf16>
    %r = stablehlo.tanh %y : tensor<256x2048xbf16>)",
          "tensor<256x2048xbf16>", settings};
}

TEST(Schedules, SmallResultsOfOneShapeShareAKernel) {
  const auto cycles = [](const char* results, const char* types) {
    const ScratchFolder folder;
    const std::string model = fmt::format(R"(func.func @main(%x: {0}, %y: {0}) -> ({2}) {{
      %a = stablehlo.add %x, %x : {0}
      %b = stablehlo.multiply %y, %y : {0}
      %c = stablehlo.subtract %x, %y : {0}
      return {1} : {2}
    }})",
                                          "tensor<64xf32>", results, types);
    RunTpuvp({"run", folder.Write("model.mlir", model), "--out", folder.path()});
    return boost::json::parse(ContentsOf(folder.path() / "report.json")).at("cycles").as_int64();
  };
  // A kernel of its own would wait over 500 cycles for its first load alone.
  EXPECT_LT(cycles("%a, %b, %c", "tensor<64xf32>, tensor<64xf32>, tensor<64xf32>"),
            cycles("%c", "tensor<64xf32>") + 200);
}

TEST(Schedules, AProductStoresOnlyWhatItsEpilogueGives) {
  // VMEM is too small to keep the product between kernels.
  EXPECT_EQ(Layer({"vmem.size_kib=2048"}).written_bytes(), 256 * 2048 * 2);
}

TEST(Schedules, QuantisedWeightsAreReadOnceAndNeverStoredWide) {
  for (const auto& [type, bits] : {std::pair("i8", 8), std::pair("i4", 4)}) {
    const TimedModel model(
        fmt::format("%x: tensor<16x1024xbf16>, %w: tensor<8x128x2048x{}>, %s: tensor<8x2048xbf16>",
                    type),
        fmt::format(R"(
      %0 = stablehlo.convert %w : (tensor<8x128x2048x{}>) -> tensor<8x128x2048xbf16>
      %1 = stablehlo.broadcast_in_dim %s, dims = [0, 2] : (tensor<8x2048xbf16>) -> tensor<8x128x2048xbf16>
      %2 = stablehlo.multiply %0, %1 : tensor<8x128x2048xbf16>
      %3 = stablehlo.reshape %2 : (tensor<8x128x2048xbf16>) -> tensor<1024x2048xbf16>
      %r = stablehlo.dot_general %x, %3, contracting_dims = [1] x [0] : (tensor<16x1024xbf16>, tensor<1024x2048xbf16>) -> tensor<16x2048xbf16>)",
                    type),
        "tensor<16x2048xbf16>", {"vmem.size_kib=4096"});
    EXPECT_LT(model.read_bytes(), 1.2 * 1024 * 2048 * bits / 8) << type;
    EXPECT_EQ(model.written_bytes(), 16 * 2048 * 2) << type;
  }
}

TEST(Schedules, EachOfXlasPoliciesCostsTime) {
  const int64_t unhindered = Layer({"mxu.latch_cycles=50"}).At("/cycles");
  for (const char* policy : {"compiler.stage_operand_mib=16", "compiler.min_tiles_kib=8192",
                             "compiler.stream_rows=16"}) {
    EXPECT_GT(Layer({"mxu.latch_cycles=50", policy}).At("/cycles"), unhindered) << policy;
  }
}

TEST(Schedules, ASliceOfStackedWeightsIsAView) {
  const TimedModel model("%stack: tensor<32x128x128xbf16>, %x: tensor<8x128xbf16>, %i: tensor<i32>",
                         R"(
    %zero = stablehlo.constant dense<0> : tensor<i32>
    %slice = stablehlo.dynamic_slice %stack, %i, %zero, %zero, sizes = [1, 128, 128] : (tensor<32x128x128xbf16>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x128x128xbf16>
    %w = stablehlo.reshape %slice : (tensor<1x128x128xbf16>) -> tensor<128x128xbf16>
    %r = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<8x128xbf16>, tensor<128x128xbf16>) -> tensor<8x128xbf16>)",
                         "tensor<8x128xbf16>");
  EXPECT_EQ(model.read_bytes(), 128 * 128 * 2 + 8 * 128 * 2 + 4);
  EXPECT_EQ(model.written_bytes(), 8 * 128 * 2);
}

TEST(Schedules, OnlyADonatedCacheIsUpdatedInPlace) {
  const auto written_bytes = [](const std::string& attribute) {
    return TimedModel("%cache: tensor<4096x128xf32>" + attribute +
                          ", %row: tensor<1x128xf32>, %i: tensor<i32>",
                      R"(
      %zero = stablehlo.constant dense<0> : tensor<i32>
      %r = stablehlo.dynamic_update_slice %cache, %row, %i, %zero : (tensor<4096x128xf32>, tensor<1x128xf32>, tensor<i32>, tensor<i32>) -> tensor<4096x128xf32>)",
                      "tensor<4096x128xf32>")
        .written_bytes();
  };
  EXPECT_EQ(written_bytes(" {tf.aliasing_output = 0 : i32}"), 128 * 4);
  EXPECT_EQ(written_bytes(""), 4097 * 128 * 4);
}

TEST(Schedules, AShortLastAxisIsNotPadded) {
  const auto vector_cycles = [](const std::string& shape) {
    const std::string type = "tensor<" + shape + "xf32>";
    return TimedModel("%x: " + type, "%r = stablehlo.exponential %x : " + type, type)
        .At("/units/vector/busy_cycles");
  };
  EXPECT_EQ(vector_cycles("65536x4"), vector_cycles("256x1024"));
  EXPECT_EQ(vector_cycles("262144x1"), vector_cycles("256x1024"));
}

// Gives (1 + 2 + ... + count) x, and has all the terms in memory at once.
std::string SumOfMultiples(int count) {
  std::string text = "func.func @main(%x: tensor<f32>) -> tensor<f32> {\n";
  text += "%term1 = stablehlo.optimization_barrier %x : tensor<f32>\n";
  for (int i = 2; i <= count; ++i) {
    text += fmt::format(
        "%next{0} = stablehlo.add %term{1}, %x : tensor<f32>\n"
        "%term{0} = stablehlo.optimization_barrier %next{0} : tensor<f32>\n",
        i, i - 1);
  }
  std::string sum = fmt::format("%term{}", count);
  for (int i = count - 1; i > 0; --i) {
    text += fmt::format("%sum{0} = stablehlo.add {1}, %term{0} : tensor<f32>\n", i, sum);
    sum = fmt::format("%sum{}", i);
  }
  return text + "return " + sum + " : tensor<f32>\n}\n";
}

TEST(Schedules, OnlyTheTensorsThatOverflowVmemGoToHbm) {
  const auto written_bytes = [](int count) {
    const ScratchFolder folder;
    folder.Write("model.mlir", SumOfMultiples(count));
    const std::string scenario = fmt::format(
        "program = 'model.mlir'\nset.compiler.schedule = 'best'\nset.vmem.size_kib = "
        "64\ninputs.arg0 = 1\n"
        "expect.results.result0 = {}\n",
        count * (count + 1) / 2);
    const ToolResult run =
        RunTpuvp({"run", folder.Write("sum.toml", scenario), "--out", folder.path()});
    EXPECT_EQ(run.status, 0) << run.err;
    return boost::json::parse(ContentsOf(folder.path() / "report.json"))
        .at_pointer("/memories/hbm/written_bytes")
        .to_number<int64_t>();
  };
  // A term has 4 bytes but takes 64, so the quarter of VMEM that tensors have holds 256.
  EXPECT_EQ(written_bytes(100), 4);
  const int64_t spilled = written_bytes(300) / 4;
  EXPECT_GT(spilled, 300 - 256);
  EXPECT_LT(spilled, 100);
}

TEST(Schedules, BestReadsRepeatedKeyHeadsOnce) {
  const TimedModel scores("%q: tensor<16x32x128xbf16>, %k: tensor<16x4x2048x128xbf16>", R"(
    %copies = stablehlo.broadcast_in_dim %k, dims = [0, 1, 3, 4] : (tensor<16x4x2048x128xbf16>) -> tensor<16x4x8x2048x128xbf16>
    %keys = stablehlo.reshape %copies : (tensor<16x4x8x2048x128xbf16>) -> tensor<16x32x2048x128xbf16>
    %r = stablehlo.dot_general %q, %keys, batching_dims = [0, 1] x [0, 1], contracting_dims = [2] x [3] : (tensor<16x32x128xbf16>, tensor<16x32x2048x128xbf16>) -> tensor<16x32x2048xbf16>)",
                          "tensor<16x32x2048xbf16>");
  EXPECT_EQ(scores.read_bytes(), 16 * (32 + 4 * 2048) * 128 * 2);
  // The MXUs take each key once too: at 487 bytes a cycle, the copies are the bound.
  EXPECT_LT(scores.At("/cycles"), 1.3 * scores.read_bytes() / 487);
}

}  // namespace
}  // namespace tpuvp
