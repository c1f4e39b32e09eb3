#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "platform/run/tensors/npy.h"
#include "tests/firmware/compiler/frontends/transformer/reference.h"
#include "tests/harness/files.h"
#include "tests/harness/process.h"

namespace tpuvp::reference {
namespace {

using testing::HasSubstr;
using Words = std::vector<std::string>;

constexpr int kBatch = 4;

struct Case {
  const char* name;
  Model (*model)();
  int chips;
  const char* chip;
  bool bf16;
};

void PrintTo(const Case& given, std::ostream* out) { *out << given.name; }

class TransformerValues : public testing::TestWithParam<Case> {
 protected:
  void Run(const Arrays& arguments, const Words& defines) {
    Words words = {"run",   folder_.Write("config.json", model_.json).string(),
                   "--out", folder_.path().string(),
                   "--set", "compiler.f32_matmul_passes=6"};
    words.push_back(fmt::format("--chip={}", GetParam().chip));
    words.push_back(GetParam().chips == 4 ? "--topology=2x2" : "--topology=1x1");
    words.push_back(GetParam().bf16 ? "--define=type=bf16" : "--define=type=f32");
    words.push_back(fmt::format("--define=batch={}", kBatch));
    for (const std::string& define : defines) words.push_back("--define=" + define);
    for (const auto& [name, array] : arguments) {
      Tensor tensor(ElementType::kF32, array.shape);
      for (int64_t i = 0; i < tensor.size(); ++i) ASSERT_TRUE(tensor.Set(i, array.values.at(i)));
      const std::string file = folder_.path() / (name + ".npy");
      WriteNpy(file, tensor);
      words.push_back(fmt::format("--input={}={}", name, file));
    }
    const ToolResult run = RunTpuvp(words);
    ASSERT_EQ(run.status, 0) << run.err;
  }

  Vector Result(int index, const Shape& shape) const {
    const std::string file = folder_.path() / fmt::format("result{}.npy", index);
    const Tensor tensor = ReadNpy(file, ElementType::kF32, shape, "a result");
    Vector values;
    for (int64_t i = 0; i < tensor.size(); ++i) values.push_back(tensor.At(i));
    return values;
  }

  Array RandomTokens(int count) {
    Array tokens{{kBatch, count}};
    for (int i = 0; i < kBatch * count; ++i) tokens.values.push_back(random_() % kVocabulary);
    return tokens;
  }

  std::vector<Pass> PassesOf(const Arrays& weights, const Array& tokens) const {
    std::vector<Pass> passes;
    for (int i = 0; i < kBatch; ++i) {
      const auto first = tokens.values.begin() + i * tokens.shape[1];
      passes.push_back(Forward(model_, weights, Vector(first, first + tokens.shape[1])));
    }
    return passes;
  }

  std::vector<Kind> Kinds() const {
    if (!model_.is_gemma) return {model_.layers[0]};
    return {model_.layers[0], model_.layers[2]};
  }

  // A cache for `capacity` tokens, after the first `count`. Empty places hold 9.
  Array CacheOf(const std::vector<Pass>& passes, const Kind& kind, const std::string& name,
                int capacity, int count) const {
    const int layers = passes[0].cache.at(name).size();
    const int heads = std::max(kind.kv_heads, GetParam().chips);
    const int places = std::min(capacity, kind.window);
    Array cache{{layers, kBatch, heads, places, kind.head_size}};
    cache.values.resize(ElementCount(cache.shape), 9);
    for (int row = 0; row < layers * kBatch * heads; ++row) {
      const auto& tokens = passes[row / heads % kBatch].cache.at(name)[row / heads / kBatch];
      const int head = row % heads * kind.kv_heads / heads;
      for (int token = 0; token < count; ++token) {
        std::copy_n(&tokens[token][head * kind.head_size], kind.head_size,
                    &cache.values[(row * places + token % places) * kind.head_size]);
      }
    }
    return cache;
  }

  void ExpectInference(const std::vector<Pass>& passes, int capacity) const {
    const auto close = testing::DoubleNear(GetParam().bf16 ? 0.15 : 1e-4);
    const Vector next = Result(0, {kBatch});
    const Vector logits = Result(1, {kBatch, kVocabulary});
    for (int i = 0; i < kBatch; ++i) {
      const Vector row(logits.begin() + i * kVocabulary, logits.begin() + (i + 1) * kVocabulary);
      EXPECT_THAT(row, testing::Pointwise(close, passes[i].logits.back()));
      EXPECT_EQ(next[i], std::max_element(row.begin(), row.end()) - row.begin());
    }
    int index = 2;
    for (const Kind& kind : Kinds()) {
      for (const std::string& name : {kind.name + ".k", kind.name + ".v"}) {
        const Array cache = CacheOf(passes, kind, name, capacity, passes[0].logits.size());
        EXPECT_THAT(Result(index++, cache.shape), testing::Pointwise(close, cache.values)) << name;
      }
    }
  }

  // The gradient along a random direction, against a central difference of the reference's loss.
  void ExpectGradient(Arrays arrays, const std::string& name, const Vector& gradient) {
    constexpr double kStep = 1e-5;
    Arrays before = arrays;
    double slope = 0;
    double square = 0;
    for (size_t i = 0; i < gradient.size(); ++i) {
      const double direction = random_() % 2 == 0 ? 1 : -1;
      arrays[name].values[i] += kStep * direction;
      before[name].values[i] -= kStep * direction;
      slope += gradient[i] * direction;
      square += gradient[i] * gradient[i];
    }
    EXPECT_NEAR(slope, (Loss(model_, arrays) - Loss(model_, before)) / (2 * kStep),
                std::sqrt(square) * (GetParam().bf16 ? 0.2 : 1e-3))
        << name;
  }

  // Three results from `index` on are the factor and its moments, after Adam's second step.
  void ExpectUpdate(const Arrays& arrays, const std::string& factor, int index) {
    const Array& old = arrays.at("lora." + factor);
    const Vector value = Result(index, old.shape);
    const Vector mean = Result(index + 1, old.shape);
    const Vector rms = Result(index + 2, old.shape);
    Vector gradient;
    for (size_t i = 0; i < mean.size(); ++i) {
      gradient.push_back((mean[i] - 0.9 * kOldMean) / 0.1);
      const double square = 0.999 * kOldRms * kOldRms + 0.001 * gradient[i] * gradient[i];
      ASSERT_NEAR(rms[i], std::sqrt(square), 1e-6) << factor;
      const double change = mean[i] / (1 - 0.9 * 0.9) / std::sqrt(square / (1 - 0.999 * 0.999));
      ASSERT_NEAR(value[i], old.values[i] - 0.5 * change, 1e-4) << factor;
    }
    ExpectGradient(arrays, "lora." + factor, gradient);
  }

  static constexpr double kOldMean = 0.001;
  static constexpr double kOldRms = 0.002;

  const Model model_ = GetParam().model();
  const ScratchFolder folder_;
  std::mt19937 random_{2};
};

TEST_P(TransformerValues, PrefillGivesTheLogitsAndTheCache) {
  Arrays arrays = RandomWeights(model_, false);
  arrays["tokens"] = RandomTokens(11);
  ASSERT_NO_FATAL_FAILURE(Run(arrays, {"phase=prefill", "tokens=11", "query_block=4"}));
  ExpectInference(PassesOf(arrays, arrays["tokens"]), 11);
}

TEST_P(TransformerValues, DecodeContinuesFromACache) {
  constexpr int kPosition = 7;
  Arrays arrays = RandomWeights(model_, false);
  const Array tokens = RandomTokens(kPosition + 1);
  const std::vector<Pass> passes = PassesOf(arrays, tokens);
  arrays["position"] = {{}, {kPosition}};
  arrays["tokens"].shape = {kBatch};
  for (int i = 0; i < kBatch; ++i) {
    arrays["tokens"].values.push_back(tokens.values[i * (kPosition + 1) + kPosition]);
  }
  for (const Kind& kind : Kinds()) {
    for (const std::string& name : {kind.name + ".k", kind.name + ".v"}) {
      arrays["cache." + name] = CacheOf(passes, kind, name, 12, kPosition);
    }
  }
  ASSERT_NO_FATAL_FAILURE(Run(arrays, {"phase=decode", "tokens=12"}));
  ExpectInference(passes, 12);
}

TEST_P(TransformerValues, LoraFollowsTheLossesSlope) {
  Arrays arrays = RandomWeights(model_, true);
  arrays["tokens"] = RandomTokens(6);
  arrays["targets"] = RandomTokens(6);
  Arrays arguments = arrays;
  arguments["step"] = {{}, {1}};
  arguments["learning_rate"] = {{}, {0.5}};
  Words factors;
  for (const Kind& kind : Kinds()) {
    for (const char* matrix : {"q", "k", "v", "o", "gate", "up", "down"}) {
      for (const char* side : {"a", "b"}) {
        const std::string factor = fmt::format("{}.{}.{}", kind.name, matrix, side);
        if (arrays.count("lora." + factor) == 0) continue;
        const auto& [shape, values] = arrays.at("lora." + factor);
        arguments["adam.mean." + factor] = {shape, Vector(values.size(), kOldMean)};
        arguments["adam.rms." + factor] = {shape, Vector(values.size(), kOldRms)};
        factors.push_back(factor);
      }
    }
  }
  ASSERT_NO_FATAL_FAILURE(
      Run(arguments, {"phase=lora", "tokens=6", "query_block=2", "rank=2", "microbatch=2"}));
  EXPECT_NEAR(Result(0, {})[0], Loss(model_, arrays), GetParam().bf16 ? 0.02 : 1e-5);
  for (size_t i = 0; i < factors.size(); ++i) ExpectUpdate(arrays, factors[i], 1 + 3 * i);
}

INSTANTIATE_TEST_SUITE_P(, TransformerValues,
                         testing::Values(Case{"GemmaOnOneChip", GemmaLike, 1, "v6e", false},
                                         Case{"GemmaOnFourChips", GemmaLike, 4, "v5p", false},
                                         Case{"PlainOnFourChips", PlainModel, 4, "v5e", false},
                                         Case{"PlainInBf16", PlainModel, 1, "v5p", true}));

constexpr char kSizes[] = R"("hidden_size": 16, "intermediate_size": 24, "vocab_size": 20,
"num_hidden_layers": 2, "num_attention_heads": 4)";

// The graph of a model of those sizes and these keys, which start on line 3; or the error.
std::string GraphOf(const std::string& keys, Words options = {}) {
  const ScratchFolder folder;
  const std::string file = folder.Write("m.json", fmt::format("{{{},\n{}}}", kSizes, keys));
  options.insert(options.begin(), {"compile", file, "--print", "graph"});
  const ToolResult run = RunTpuvp(options);
  EXPECT_EQ(run.status, run.err.empty() ? 0 : 2);
  return run.out + run.err;
}

TEST(TransformerFile, AModelTypeStandsForItsFeatures) {
  const std::string plain = GraphOf("");
  EXPECT_EQ(GraphOf(R"("model_type": "llama", "bos_token_id": 1, "rope_scaling": null)"), plain);
  const std::string qwen =
      GraphOf(R"("model_type": "qwen2", "num_key_value_heads": null, "sliding_window": 8)");
  EXPECT_EQ(qwen, GraphOf("\"QKV_Bias\": true, // typed by hand\r\n"));
  EXPECT_NE(qwen, plain);
  EXPECT_EQ(GraphOf(R"("sliding_window": 8, "max_window_layers": 1)"),
            GraphOf(R"("sliding_window": 8.0,
                       "layer_types": ["full_attention", "sliding_attention"])"));
}

TEST(TransformerFile, AFamilyReadsItsOwnKeysWithItsOwnDefaults) {
  EXPECT_EQ(GraphOf(R"("model_type": "llama", "qk_norm": true, "sliding_window": 4)"), GraphOf(""));
  EXPECT_THAT(GraphOf(R"("model_type": "qwen2")"),
              HasSubstr("'num_key_value_heads', at the default of this model_type, must divide"));
  EXPECT_THAT(GraphOf(R"("model_type": "gemma4_text")"), HasSubstr("hidden_size_per_layer_input"));
  // The last layer is full whatever the pattern says, and so has the global size of a head.
  const std::string gemma = R"("model_type": "gemma4_text", "hidden_size_per_layer_input": 0, )";
  const std::string global = GraphOf(gemma + R"("global_head_dim": 8)");
  EXPECT_THAT(global, HasSubstr("bf16[1, 16, 32]"));
  EXPECT_EQ(GraphOf(gemma + R"("per_layer_config": {"01": {"head_dim": 8}})"), global);
}

TEST(TransformerFile, ARunSaysThatItLeavesOutAVisionTower) {
  const ScratchFolder folder;
  const std::string file = folder.Write(
      "m.json",
      fmt::format(R"({{"model_type": "gemma3", "vision_config": {{}}, "text_config": {{{}}}}})",
                  kSizes));
  const ToolResult run = RunTpuvp({"run", file, "-Dtokens=4", "--out", folder.path() / "out"});
  EXPECT_THAT(run.out, HasSubstr("the vision tower is left out")) << run.err;
}

TEST(TransformerFile, AGivenTokenMustBeInTheVocabulary) {
  const ScratchFolder folder;
  folder.Write("m.json", fmt::format("{{{}}}", kSizes));
  const std::string scenario = folder.Write(
      "s.toml", "program = 'm.json'\ndefines.tokens = 2\ninputs.tokens = [[19, 20]]\n");
  const ToolResult run = RunTpuvp({"run", scenario, "--out", folder.path() / "out"});
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err, HasSubstr("s.toml:3: tokens[0, 1] is 20, outside the vocabulary"));
}

TEST(TransformerFile, NamesTheLineAndCauseOfWhatItRefuses) {
  const std::pair<std::string, const char*> cases[] = {
      {R"("model_type": "llama", "is_causal": false)", "'is_causal' asks for"},
      {R"("model_type": "llama", "num_key_value_head": 2)", "mean 'num_key_value_heads'"},
      {R"("model_type": "llama", "num_kv_heads": 2)", "mean 'num_key_value_heads'"},
      {R"("model_type": "llama", "rope_parameters": {"rope_thetha": 2})", "mean 'rope_theta'"},
      {R"("per_layer_config": {"1": {"skip": ["mlp"]}})", "'skip' is not modelled"},
      {R"("per_layer_config": {"2": {"head_dim": 8}})", "layers from 0 to 1"},
      {R"("model_type": "mamba")", "'model_type' is 'mamba', which is not modelled"},
      {R"("rope_scaling": {"type": "mrope"})", "'type' is 'mrope'"},
      {R"("quantization_config": {"bits": 3})", "'bits' is 3; expected 4 or 8"},
      {R"("head_din": 8)", "did you mean 'head_dim'"},
      {R"("head_dim": 7)", "must be even"},
      {R"("head_dim": "8")", "without quotes"},
      {R"("head_dim": 1e9)", "from 2 to 4096"},
      {R"("num_key_value_heads": 3)", "must divide 'num_attention_heads'"},
      {R"("layer_types": ["full_attention"])", "each of the 2 layers"},
      {R"("vocab_size": 20)", "given twice"},
      {R"("format": 2)", "it needs a later tpuvp"},
      {R"("head_dim" 8)", "is not JSON"},
      {"} {", "is not JSON"},
      {"\"deep\": " + std::string(1000, '['), "is not JSON"}};
  for (const auto& [keys, cause] : cases) {
    EXPECT_THAT(GraphOf(keys), testing::AllOf(HasSubstr("m.json:3: "), HasSubstr(cause)));
  }
}

TEST(TransformerFile, RefusesAWorkloadThatItCannotRun) {
  EXPECT_THAT(GraphOf("", {"--topology=3x1"}),
              HasSubstr("m.json:2: 'num_attention_heads' is 4, which does not divide among 3"));
  EXPECT_THAT(GraphOf("", {"-Dphase=tune"}), HasSubstr("expected prefill, decode, lora or train"));
  EXPECT_THAT(GraphOf("", {"--topology=2x2", "-Dfsdp=2"}),
              HasSubstr("is 2, but it must be the number of chips, 4"));
  EXPECT_THAT(GraphOf("", {"--chip=7x", "--topology=2x2", "-Dfsdp=2"}),
              HasSubstr("chips, 4, or of their cores, 8"));
  EXPECT_THAT(GraphOf("", {"--topology=2x2", "-Dpipeline=4"}),
              HasSubstr("do not divide among 4 stages"));
  EXPECT_THAT(GraphOf("", {"--topology=2x2", "-Dexpert=4"}), HasSubstr("has no experts"));
  EXPECT_THAT(GraphOf("", {"--topology=2x2", "-Ddata=4", "-Dbatch=6"}),
              HasSubstr("a multiple of the 4"));
  EXPECT_THAT(GraphOf("", {"-Dskew=1"}), HasSubstr("needs --timing-only"));
  EXPECT_THAT(GraphOf("", {"-Dtokens=4k"}), HasSubstr("'tokens' is '4k'"));
  EXPECT_THAT(GraphOf("", {"-Drank=8"}), HasSubstr("prefill takes no define 'rank'"));
  EXPECT_THAT(GraphOf("", {"-Dlayers=3"}), HasSubstr("less than the 3 layers"));
  EXPECT_THAT(GraphOf("", {"-Dphase=lora", "-Dmicrobatch=2"}), HasSubstr("a divisor of 'batch'"));
}

TEST(ShippedTransformers, HaveThePublishedWeightsAndTrainWithinHbm) {
  const ScratchFolder folder;
  const std::string assembly = folder.path() / "lora.s";
  for (const auto& [name, count] : {std::pair("llama3_8b.json", "weights: 8.03e+09"),
                                    {"gemma4_31b.json", "weights: 3.07e+10"}}) {
    const ToolResult run = RunTpuvp({"compile", SourceFolder() / "scenarios/transformers" / name,
                                     "-o", assembly, "--chip=v5p", "--topology=2x2", "-Dphase=lora",
                                     "-Dbatch=8", "-Dtokens=4096", "-Drank=64"});
    ASSERT_EQ(run.status, 0) << run.err;
    EXPECT_NE(ContentsOf(assembly).find(count), std::string::npos) << name;
  }
}

TEST(ShippedTransformers, ASweepTakesListsOfDefines) {
  const ScratchFolder folder;
  const ToolResult run = RunTpuvp({"sweep", SourceFolder() / "scenarios/transformers/tiny.json",
                                   "--out", folder.path(), "-Dphase=decode", "-Dbatch=2,0"});
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(ContentsOf(folder.path() / "sweep.csv"),
              testing::ContainsRegex("^batch,status.*\n2,ok,.*\n0,failed,.*'batch' is '0'"));
}

}  // namespace
}  // namespace tpuvp::reference
