#include <fmt/core.h>
#include <gmock/gmock.h>

#include <boost/json/parse.hpp>
#include <boost/json/value.hpp>

#include "tests/harness/files.h"
#include "tests/harness/process.h"

namespace tpuvp {
namespace {

using testing::AllOf;
using testing::Ge;
using testing::HasSubstr;
using testing::Le;
using testing::Not;

std::string Matmul(int m, int k, int n, const std::string& type, const std::string& result) {
  return fmt::format(R"(
func.func @main(%a: tensor<{0}x{1}x{3}>, %b: tensor<{1}x{2}x{3}>) -> tensor<{0}x{2}x{4}> {{
  %c = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]
      : (tensor<{0}x{1}x{3}>, tensor<{1}x{2}x{3}>) -> tensor<{0}x{2}x{4}>
  return %c : tensor<{0}x{2}x{4}>
}})",
                     m, k, n, type, result);
}

class Generations : public testing::Test {
 protected:
  // `rest` is the rest of a scenario.
  ToolResult Run(const std::string& chip, const std::string& model, const std::string& rest) {
    folder_.Write("model.mlir", model);
    const std::string scenario = fmt::format("program = 'model.mlir'\nchip = '{}'\n{}", chip, rest);
    return RunTpuvp({"run", folder_.Write("run.toml", scenario), "--out", folder_.path() / "out"});
  }

  std::string Summary(const std::string& chip, const std::string& model, const std::string& rest) {
    const ToolResult run = Run(chip, model, rest);
    EXPECT_EQ(run.status, 0) << chip << ": " << run.err;
    return run.out;
  }

  void Time(const std::string& chip, const std::string& model) {
    Summary(chip, model, "timing_only = true");
  }

  double Reported(const char* pointer) const {
    return boost::json::parse(ContentsOf(folder_.path() / "out/report.json"))
        .at_pointer(pointer)
        .to_number<double>();
  }

  double Tops() const { return 2e-6 * Reported("/macs") / Reported("/time_us"); }
  double HbmGbS() const {
    return 1e-3 * (Reported("/memories/hbm/read_bytes") + Reported("/memories/hbm/written_bytes")) /
           Reported("/time_us");
  }

  ScratchFolder folder_;
};

struct Published {
  const char* chip;
  const char* type;
  double tops;
  double gb_s;
};

// The Edge TPU's bandwidth is assumed.
constexpr Published kPublished[] = {
    {"edge", "i8", 4, 12.8},       {"v1", "i8", 92, 34},      {"v2", "bf16", 46, 700},
    {"v3", "bf16", 123, 900},      {"v4i", "bf16", 138, 614}, {"v4", "bf16", 275, 1200},
    {"v5e", "bf16", 197, 819},     {"v5e", "i8", 393, 819},   {"v5p", "bf16", 459, 2765},
    {"v6e", "bf16", 918, 1638},    {"v6e", "i8", 1836, 1638}, {"7x", "bf16", 2307, 7380},
    {"7x", "f8E4M3FN", 4614, 7380}};

TEST_F(Generations, ALargeMatmulReachesNineTenthsOfThePeakAndNoMoreThanAll) {
  for (const auto& [chip, type, tops, gb_s] : kPublished) {
    // v1 needs activations that fit its Unified Buffer.
    Summary(chip,
            gb_s < 100 ? Matmul(4096, 4096, 32768, type, type)
                       : Matmul(16384, 16384, 16384, type, type),
            "timing_only = true\nset.compiler.schedule = 'best'");
    fmt::print("{} {}: {:.0f}% of the peak\n", chip, type, 100 * Tops() / tops);
    // Published peaks are rounded to three digits.
    EXPECT_THAT(Tops(), AllOf(Ge(0.9 * tops), Le(1.002 * tops))) << chip << " " << type;
    EXPECT_LE(HbmGbS(), gb_s) << chip;
  }
}

TEST_F(Generations, AThinMatmulApproachesTheMemoryBandwidthAndStaysBelow) {
  for (const auto& [chip, type, tops, gb_s] : kPublished) {
    Time(chip, Matmul(8, 16384, 16384, type, type));
    EXPECT_THAT(HbmGbS(), AllOf(Ge(0.25 * gb_s), Le(gb_s))) << chip << " " << type;
  }
}

TEST_F(Generations, PowerLiesInThePublishedRange) {
  Time("v4", Matmul(8, 8, 8, "bf16", "bf16"));
  EXPECT_THAT(Reported("/energy/mean_power_w"), AllOf(Ge(90), Le(92)));
  Time("v4", Matmul(16384, 16384, 16384, "bf16", "bf16"));
  EXPECT_THAT(Reported("/energy/mean_power_w"), AllOf(Ge(170), Le(192)));
  Time("v1", Matmul(8, 8, 8, "i8", "i8"));
  EXPECT_NEAR(Reported("/energy/mean_power_w"), 28, 1);
  Time("edge", Matmul(4096, 4096, 4096, "i8", "i8"));
  EXPECT_NEAR(Reported("/energy/mean_power_w"), 2, 0.2);
}

constexpr char kExact[] = "expect.results.result0 = { reference = 'matmul(arg0, arg1)' }\n";

TEST_F(Generations, AFormatThatAChipLacksIsConvertedExactlyAndNamed) {
  const std::string int4 = Matmul(40, 300, 70, "i4", "i32");
  EXPECT_THAT(Summary("v5e", int4, kExact), Not(HasSubstr("have no")));
  EXPECT_THAT(Summary("v1", int4, kExact), HasSubstr("no int4, so it is multiplied as int8"));
  EXPECT_THAT(Summary("v3", int4, kExact), HasSubstr("no int4, so it is multiplied as bf16"));
  EXPECT_THAT(Summary("v2", Matmul(4, 30, 7, "i16", "i32"), kExact),
              HasSubstr("on the vector unit"));

  const std::string whole_numbers =
      "inputs = { arg0.integers = [-8, 8], arg1.integers = [-8, 8] }\n";
  for (const char* type : {"f8E4M3FN", "f8E5M2"}) {
    const std::string fp8 = Matmul(40, 300, 70, type, "f32");
    EXPECT_THAT(Summary("7x", fp8, whole_numbers + kExact), Not(HasSubstr("have no")));
    EXPECT_THAT(Summary("v4", fp8, whole_numbers + kExact), HasSubstr("no fp8"));
  }
}

TEST_F(Generations, BytesSumExactlyInBf16FarPastWhatAnF32Holds) {
  const std::string large = "inputs = { arg0.integers = [200, 255], arg1.integers = [200, 255] }\n";
  EXPECT_THAT(Summary("7x", Matmul(9, 3001, 20, "ui8", "i32"), large + kExact),
              HasSubstr("no int8"));
}

TEST_F(Generations, AnIntegerChipRefusesAProductOfFloats) {
  const ToolResult run = Run("edge", Matmul(8, 8, 8, "bf16", "f32"), "");
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err, HasSubstr("model.mlir:3: dot_general: this chip's MXUs have no bf16"));
}

TEST_F(Generations, NarrowTypesRoundWrapAndKeepTheirBits) {
  Summary("v5e", R"(
func.func @main(%x: tensor<4xf32>, %n: tensor<4xi4>)
    -> (tensor<4xf8E4M3FN>, tensor<4xui8>, tensor<4xf32>, tensor<4xi4>, tensor<2xui8>, tensor<4xi4>) {
  %rounded = stablehlo.convert %x : (tensor<4xf32>) -> tensor<4xf8E4M3FN>
  %bits = stablehlo.bitcast_convert %rounded : (tensor<4xf8E4M3FN>) -> tensor<4xui8>
  %other = stablehlo.bitcast_convert %bits : (tensor<4xui8>) -> tensor<4xf8E5M2>
  %wide = stablehlo.convert %other : (tensor<4xf8E5M2>) -> tensor<4xf32>
  %terms = stablehlo.constant dense<[1, -1, 2, -8]> : tensor<4xi4>
  %sum = stablehlo.add %n, %terms : tensor<4xi4>
  %pairs = stablehlo.reshape %n : (tensor<4xi4>) -> tensor<2x2xi4>
  %packed = stablehlo.bitcast_convert %pairs : (tensor<2x2xi4>) -> tensor<2xui8>
  %clamped = stablehlo.convert %x : (tensor<4xf32>) -> tensor<4xi4>
  return %rounded, %bits, %wide, %sum, %packed, %clamped
      : tensor<4xf8E4M3FN>, tensor<4xui8>, tensor<4xf32>, tensor<4xi4>, tensor<2xui8>, tensor<4xi4>
})",
          R"(
inputs = { arg0 = [1.0, -19.0, 0.0021, 100.0], arg1 = [7, -8, 3, -1] }
[expect.results]
result0 = [1, -20, 0.001953125, 96]
result1 = [0x38, 0xda, 0x01, 0x6c]
result2 = [0.5, -192, 1.52587890625e-5, 4096]
result3 = [-8, 7, 5, 7]
result4 = [0x87, 0xf3]
result5 = [1, -8, 0, 7]
)");
}

TEST_F(Generations, TheHostLinkIsTimedApartFromTheDevice) {
  const std::string model = Matmul(100, 200, 300, "bf16", "f32");
  Time("v5e", model);
  const double cycles = Reported("/cycles");
  Summary("v5e", model,
          "timing_only = true\nset.host_link = { bandwidth_gb_s = 1, latency_ns = 500, "
          "packet_payload_bytes = 100, packet_header_bytes = 25 }");
  EXPECT_EQ(Reported("/cycles"), cycles);
  EXPECT_EQ(Reported("/host_link/argument_bytes"), 160'000);
  EXPECT_DOUBLE_EQ(Reported("/host_link/argument_time_us"), 200.5);
  EXPECT_DOUBLE_EQ(Reported("/host_link/result_time_us"), 150.5);
}

TEST_F(Generations, TheWeightFifoBoundsTheTiles) {
  // Too many activations for the Unified Buffer, so smaller tiles fetch them more often.
  const std::string model = Matmul(8192, 4096, 4096, "i8", "i8");
  // With no room kept for them, only the FIFO limits the tiles.
  const std::string roomy =
      "timing_only = true\nset.vmem.working_mib = 0\nset.compiler.schedule = 'best'\n";
  Summary("v1", model, roomy);
  const double bytes = Reported("/memories/hbm/read_bytes");
  Summary("v1", model, roomy + "set.mxu.weight_fifo_tiles = 64");
  EXPECT_LT(Reported("/memories/hbm/read_bytes"), 0.7 * bytes);
}

}  // namespace
}  // namespace tpuvp
