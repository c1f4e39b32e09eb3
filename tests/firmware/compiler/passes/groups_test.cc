// Chains of matmuls under a tile loop, against plain loops in double precision.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <boost/json/parse.hpp>
#include <cmath>
#include <numeric>
#include <random>

#include "platform/run/tensors/npy.h"
#include "tests/firmware/compiler/passes/timed_model.h"
#include "tests/harness/files.h"
#include "tests/harness/process.h"

namespace tpuvp {
namespace {

using Flags = std::vector<std::string>;
using testing::HasSubstr;
using testing::Not;

Tensor RandomTensor(const Shape& shape, std::mt19937_64& random) {
  Tensor tensor(ElementType::kF32, shape);
  for (int64_t i = 0; i < tensor.size(); ++i)
    EXPECT_TRUE(tensor.Set(i, (random() % 65) / 32.0 - 1));
  return tensor;
}

// Slow HBM and little VMEM make groups pay even at these sizes. Odd seeds have two cores.
Flags SmallChip(uint64_t seed, const std::string& schedule = "best") {
  return {"--chip",
          seed % 2 == 0 ? "v5e" : "v5p",
          "--set=compiler.schedule=" + schedule,
          "--set=vmem.size_kib=512",
          "--set=hbm.bandwidth_gb_s=2",
          "--set=vector.lanes=16",
          "--set=compiler.f32_matmul_passes=6"};
}

class ModelFile {
 public:
  ModelFile(const std::string& text, Flags chip)
      : path_(folder_.Write("model.mlir", text)), chip_(std::move(chip)) {}

  std::string Groups() const { return Call({"compile", path_, "--print", "groups"}); }

  void Time() const { Call({"run", path_, "--out", folder_.path() / "out", "--timing-only"}); }

  // With the race checker, and jitter.
  void ExpectResult(const std::vector<Tensor>& arguments, const Shape& shape,
                    const std::vector<double>& expected) const {
    Flags words = {"run", path_, "--out", folder_.path() / "out", "--jitter", "1"};
    for (const Tensor& argument : arguments) {
      words.insert(words.end(), {"--input", folder_.path() / fmt::format("{}.npy", words.size())});
      WriteNpy(words.back(), argument);
    }
    Call(words);
    const Tensor result =
        ReadNpy(folder_.path() / "out/result0.npy", ElementType::kF32, shape, "result");
    for (int64_t i = 0; i < result.size(); ++i) {
      ASSERT_NEAR(result.At(i), expected[i], 1e-4 * (1 + std::abs(expected[i]))) << "element " << i;
    }
  }

  int64_t Reported(std::string_view pointer) const {
    return boost::json::parse(ContentsOf(folder_.path() / "out/report.json"))
        .at_pointer(pointer)
        .to_number<int64_t>();
  }

 private:
  std::string Call(Flags words) const {
    words.insert(words.end(), chip_.begin(), chip_.end());
    const ToolResult result = RunTpuvp(words);
    EXPECT_EQ(result.status, 0) << result.err;
    return result.out;
  }

  ScratchFolder folder_;
  std::string path_;
  Flags chip_;
};

// A key is visible if it is from `youngest` to `oldest` places before its query.
struct Attention {
  int64_t heads, queries, keys, youngest, oldest;
  // With positions from a constant, a mask of floats, a scale after the mask and the division last.
  bool by_hand = false;
  static constexpr int64_t kDepth = 4;
  static constexpr double kHidden = -1e30;

  std::string Text() const {
    const auto either = [this](std::string plain, std::string other) {
      return by_hand ? other : plain;
    };
    std::vector<int> positions(queries);
    std::iota(positions.begin(), positions.end(), 0);
    const std::string text = R"(
func.func @main(%q: {q}, %k: {k}, %v: {k}) -> {q} {{
  %s = stablehlo.dot_general %q, %k, batching_dims = [0] x [0], contracting_dims = [2] x [2] : ({q}, {k}) -> {s}f32>
  %positions = stablehlo.constant dense<[{positions}]> : tensor<{queries}xi32>
  )" +
                             either("%row = stablehlo.iota dim = 1 : {s}i32>",
                                    "%row = stablehlo.broadcast_in_dim %positions, dims = [1] : "
                                    "(tensor<{queries}xi32>) -> {s}i32>") +
                             R"(
  %column = stablehlo.iota dim = 2 : {s}i32>
  %age = stablehlo.subtract %row, %column : {s}i32>
  %youngest = stablehlo.constant dense<{youngest}> : {s}i32>
  %oldest = stablehlo.constant dense<{oldest}> : {s}i32>
  %late = stablehlo.compare GE, %age, %youngest : ({s}i32>, {s}i32>) -> {s}i1>
  %early = stablehlo.compare LE, %age, %oldest : ({s}i32>, {s}i32>) -> {s}i1>
  %visible = stablehlo.and %late, %early : {s}i1>
  %hidden = stablehlo.constant dense<-1.0e30> : {s}f32>
  )" + either("%x = stablehlo.select %visible, %s, %hidden : {s}i1>, {s}f32>", R"(
  %ones = stablehlo.constant dense<1.0> : {s}f32>
  %zeros = stablehlo.constant dense<0.0> : {s}f32>
  %mask = stablehlo.select %visible, %ones, %zeros : {s}i1>, {s}f32>
  %hides = stablehlo.compare EQ, %mask, %zeros : ({s}f32>, {s}f32>) -> {s}i1>
  %masked = stablehlo.select %hides, %hidden, %s : {s}i1>, {s}f32>
  %two = stablehlo.constant dense<2.0> : {s}f32>
  %x = stablehlo.divide %masked, %two : {s}f32>)") +
                             R"(
  %lowest = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %max = stablehlo.reduce(%x init: %lowest) applies stablehlo.maximum across dimensions = [2] : ({s}f32>, tensor<f32>) -> {r}
  %wide_max = stablehlo.broadcast_in_dim %max, dims = [0, 1] : ({r}) -> {s}f32>
  %shifted = stablehlo.subtract %x, %wide_max : {s}f32>
  %e = stablehlo.exponential %shifted : {s}f32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %sum = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [2] : ({s}f32>, tensor<f32>) -> {r}
  )" +
                             either(R"(
  %wide_sum = stablehlo.broadcast_in_dim %sum, dims = [0, 1] : ({r}) -> {s}f32>
  %p = stablehlo.divide %e, %wide_sum : {s}f32>
  %t = stablehlo.dot_general %v, %p, batching_dims = [0] x [0], contracting_dims = [1] x [2] : ({k}, {s}f32>) -> {t})",
                                    R"(
  %u = stablehlo.dot_general %v, %e, batching_dims = [0] x [0], contracting_dims = [1] x [2] : ({k}, {s}f32>) -> {t}
  %wide_sum = stablehlo.broadcast_in_dim %sum, dims = [0, 2] : ({r}) -> {t}
  %t = stablehlo.divide %u, %wide_sum : {t})") +
                             R"(
  %o = stablehlo.transpose %t, dims = [0, 2, 1] : ({t}) -> {q}
  return %o : {q}
}})";
    return fmt::format(fmt::runtime(text), fmt::arg("queries", queries),
                       fmt::arg("positions", fmt::format("{}", fmt::join(positions, ", "))),
                       fmt::arg("q", fmt::format("tensor<{}x{}x{}xf32>", heads, queries, kDepth)),
                       fmt::arg("t", fmt::format("tensor<{}x{}x{}xf32>", heads, kDepth, queries)),
                       fmt::arg("k", fmt::format("tensor<{}x{}x{}xf32>", heads, keys, kDepth)),
                       fmt::arg("s", fmt::format("tensor<{}x{}x{}x", heads, queries, keys)),
                       fmt::arg("r", fmt::format("tensor<{}x{}xf32>", heads, queries)),
                       fmt::arg("youngest", youngest), fmt::arg("oldest", oldest));
  }

  std::vector<double> Reference(const Tensor& q, const Tensor& k, const Tensor& v) const {
    const auto numbers = [](const Tensor& tensor) {
      std::vector<double> values;
      for (int64_t i = 0; i < tensor.size(); ++i) values.push_back(tensor.At(i));
      return values;
    };
    const std::vector<double> qs = numbers(q), ks = numbers(k), vs = numbers(v);
    std::vector<double> result(qs.size());
    for (int64_t row = 0; row < heads * queries; ++row) {
      const int64_t first_key = row / queries * keys;
      std::vector<double> scores(keys, kHidden);
      for (int64_t key = 0; key < keys; ++key) {
        if (const int64_t age = row % queries - key; age < youngest || age > oldest) continue;
        scores[key] = std::inner_product(&qs[row * kDepth], &qs[row * kDepth] + kDepth,
                                         &ks[(first_key + key) * kDepth], 0.0) /
                      (by_hand ? 2 : 1);
      }
      const double peak = *std::max_element(scores.begin(), scores.end());
      double total = 0;
      for (double& score : scores) total += score = std::exp(score - peak);
      for (int64_t i = 0; i < keys * kDepth; ++i)
        result[row * kDepth + i % kDepth] +=
            scores[i / kDepth] / total * vs[first_key * kDepth + i];
    }
    return result;
  }

  void Check(const ModelFile& model, std::mt19937_64& random) const {
    const Tensor q = RandomTensor({heads, queries, kDepth}, random);
    const Tensor k = RandomTensor({heads, keys, kDepth}, random);
    const Tensor v = RandomTensor({heads, keys, kDepth}, random);
    EXPECT_THAT(model.Groups(), HasSubstr("while"));
    model.ExpectResult({q, k, v}, q.shape, Reference(q, k, v));
  }

  int64_t Macs() const { return 2 * heads * queries * keys * kDepth; }
};

TEST(Groups, AttentionOfAnySizeKeepsItsValuesAndItsScoresOnChip) {
  for (uint64_t seed = 0; seed < 6; ++seed) {
    std::mt19937_64 random(seed);
    const auto pick = [&](int64_t least, int64_t most) {
      return least + static_cast<int64_t>(random() % (most - least));
    };
    const Attention attention{pick(1, 4), pick(200, 400), pick(150, 300), pick(-200, 1),
                              pick(20, 500)};
    SCOPED_TRACE(attention.Text());
    const ModelFile model(attention.Text(), SmallChip(seed));
    attention.Check(model, random);
    EXPECT_EQ(model.Reported("/macs"), attention.Macs());
    EXPECT_LT(model.Reported("/memories/hbm/written_bytes"),
              attention.heads * attention.queries * attention.keys);
  }
}

TEST(Groups, AttentionSkipsWhatAMaskHides) {
  std::mt19937_64 random(1);
  for (const auto& [window, share] : {std::pair(10000, 0.85), std::pair(40, 0.7)}) {
    for (const bool by_hand : {false, true}) {
      const Attention attention{1, 1031, 1031, 0, window, by_hand};
      const ModelFile model(attention.Text(), SmallChip(1));
      attention.Check(model, random);
      EXPECT_LT(model.Reported("/macs"), share * attention.Macs());
    }
  }
}

TEST(Groups, AShortLastTileOfKeysIsSkippedToo) {
  const Attention attention{1, 10007, 10007, 0, 20000};
  const ModelFile model(attention.Text(), {"--chip=v5p", "--set=compiler.schedule=best"});
  model.Time();
  // Tiles of at most a quarter of each side add about an eighth to the causal half.
  EXPECT_LE(model.Reported("/macs"), attention.Macs() * 2 / 3);
}

TEST(Groups, ANarrowWindowIsSkippedHoweverFastHbmIs) {
  const Attention attention{1, 16384, 16384, 0, 500};
  const ModelFile model(attention.Text(), {"--chip=v5p", "--set=compiler.schedule=best",
                                           "--set=hbm.bandwidth_gb_s=100000"});
  model.Time();
  // Each tile of 512 queries meets two of the 32 tiles of keys.
  EXPECT_LE(model.Reported("/macs"), attention.Macs() / 16);
}

// The values come from a matmul that is wider than the result too.
TEST(Groups, AProjectionOfTheValuesStaysOutsideTheChain) {
  const TimedModel model(
      "%q: tensor<4096x64xbf16>, %k: tensor<32768x64xbf16>, %w: tensor<64x64xbf16>", R"(
  %v = stablehlo.dot_general %k, %w, contracting_dims = [1] x [0] : (tensor<32768x64xbf16>, tensor<64x64xbf16>) -> tensor<32768x64xbf16>
  %s = stablehlo.dot_general %q, %k, contracting_dims = [1] x [1] : (tensor<4096x64xbf16>, tensor<32768x64xbf16>) -> tensor<4096x32768xbf16>
  %p = stablehlo.abs %s : tensor<4096x32768xbf16>
  %r = stablehlo.dot_general %p, %v, contracting_dims = [1] x [0] : (tensor<4096x32768xbf16>, tensor<32768x64xbf16>) -> tensor<4096x64xbf16>)",
      "tensor<4096x64xbf16>");
  // The scores are 256 MiB.
  EXPECT_LT(model.written_bytes(), 8 << 20);
}

TEST(Groups, HiddenLayersStayOnChipThoughThereAreTwoAndOneIsSliced) {
  const TimedModel model(
      "%x: tensor<262147x64xbf16>, %a: tensor<64x256xbf16>, %b: tensor<256x512xbf16>, "
      "%c: tensor<256x16xbf16>",
      R"(
  %h = stablehlo.dot_general %x, %a, contracting_dims = [1] x [0] : (tensor<262147x64xbf16>, tensor<64x256xbf16>) -> tensor<262147x256xbf16>
  %i = stablehlo.dot_general %h, %b, contracting_dims = [1] x [0] : (tensor<262147x256xbf16>, tensor<256x512xbf16>) -> tensor<262147x512xbf16>
  %g = stablehlo.slice %i [0:262147, 0:256] : (tensor<262147x512xbf16>) -> tensor<262147x256xbf16>
  %u = stablehlo.slice %i [0:262147, 256:512] : (tensor<262147x512xbf16>) -> tensor<262147x256xbf16>
  %p = stablehlo.multiply %g, %u : tensor<262147x256xbf16>
  %r = stablehlo.dot_general %p, %c, contracting_dims = [1] x [0] : (tensor<262147x256xbf16>, tensor<256x16xbf16>) -> tensor<262147x16xbf16>)",
      "tensor<262147x16xbf16>", {"core.count=2"});
  EXPECT_EQ(model.written_bytes(), 262147 * 16 * 2);
  // Each core reads the 296 KiB of weights once.
  EXPECT_EQ(model.read_bytes(), 262147 * 64 * 2 + 2 * (296 << 10));
}

TEST(Groups, AQueryThatSeesNoKeyStillWeighsThemAll) {
  std::mt19937_64 random(2);
  const Attention attention{1, 600, 600, 5, 10000};
  const ModelFile model(attention.Text(), SmallChip(0));
  attention.Check(model, random);
  EXPECT_EQ(model.Reported("/macs"), attention.Macs());
}

TEST(Groups, XlaFusesNoMatmulIntoTheNext) {
  EXPECT_THAT(ModelFile(Attention{2, 256, 256, 0, 256}.Text(), SmallChip(0, "xla")).Groups(),
              Not(HasSubstr("while")));
}

TEST(Groups, AGatedMlpKeepsItsHiddenLayerOnChip) {
  constexpr int64_t kWidth = 8;
  constexpr int64_t kHiddenWidth = 64;
  for (const int64_t rows : {1024, 1009, 1000, 997}) {
    const ModelFile model(
        fmt::format(R"(
func.func @main(%x: {0}, %gate: {2}, %up: {2}, %down: {3}) -> {0} {{
  %g = stablehlo.dot_general %x, %gate, contracting_dims = [1] x [0] : ({0}, {2}) -> {1}
  %u = stablehlo.dot_general %x, %up, contracting_dims = [1] x [0] : ({0}, {2}) -> {1}
  %a = stablehlo.abs %g : {1}
  %h = stablehlo.multiply %a, %u : {1}
  %y = stablehlo.dot_general %h, %down, contracting_dims = [1] x [0] : ({1}, {3}) -> {0}
  %r = stablehlo.add %y, %x : {0}
  return %r : {0}
}})",
                    fmt::format("tensor<{}x8xf32>", rows), fmt::format("tensor<{}x64xf32>", rows),
                    "tensor<8x64xf32>", "tensor<64x8xf32>"),
        SmallChip(rows));
    std::mt19937_64 random(rows);
    const Tensor x = RandomTensor({rows, kWidth}, random);
    const Tensor gate = RandomTensor({kWidth, kHiddenWidth}, random);
    const Tensor up = RandomTensor({kWidth, kHiddenWidth}, random);
    const Tensor down = RandomTensor({kHiddenWidth, kWidth}, random);
    std::vector<double> expected;
    for (int64_t i = 0; i < x.size(); ++i) expected.push_back(x.At(i));
    for (int64_t i = 0; i < rows * kHiddenWidth; ++i) {
      const int64_t row = i / kHiddenWidth * kWidth;
      const int64_t unit = i % kHiddenWidth;
      double gated = 0;
      double raised = 0;
      for (int64_t k = 0; k < kWidth; ++k) {
        gated += x.At(row + k) * gate.At(k * kHiddenWidth + unit);
        raised += x.At(row + k) * up.At(k * kHiddenWidth + unit);
      }
      for (int64_t k = 0; k < kWidth; ++k)
        expected[row + k] += std::abs(gated) * raised * down.At(unit * kWidth + k);
    }
    EXPECT_THAT(model.Groups(), HasSubstr("independent turns"));
    model.ExpectResult({x, gate, up, down}, x.shape, expected);
    EXPECT_LT(model.Reported("/memories/hbm/written_bytes"),
              rows * kHiddenWidth * sizeof(float) / 2);
  }
}

}  // namespace
}  // namespace tpuvp
