#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <random>

#include "platform/run/tensors/npy.h"
#include "tests/firmware/compiler/differential/ragged.h"
#include "tests/firmware/compiler/differential/random_indexing.h"
#include "tests/firmware/compiler/differential/random_model.h"
#include "tests/firmware/compiler/differential/random_network.h"
#include "tests/firmware/compiler/differential/windows.h"
#include "tests/harness/files.h"
#include "tests/harness/process.h"

namespace tpuvp::differential {
namespace {

using Flags = std::vector<std::string>;

// Small arrays, vectors and memories make even these small tensors take many tiles.
Flags TargetFor(uint64_t seed) {
  const Flags small = {"--set", "mxu.rows=8",        "--set", "mxu.cols=16",
                       "--set", "vmem.size_kib=64",  "--set", "vector.lanes=8",
                       "--set", "vector.sublanes=2", "--set", "core.queue_depth=4"};
  const char* const chips[] = {"v5e", "v4", "v5p", "v6e"};
  Flags flags = {"--chip", chips[seed % 4]};
  if (seed % 3 != 0) flags.insert(flags.end(), small.begin(), small.end());
  if (seed % 7 < 3) flags.push_back("--set=compiler.schedule=best");
  if (seed % 5 < 2) flags.insert(flags.end(), {"--jitter", std::to_string(seed + 1)});
  return flags;
}

ElementType TypeOf(const Array& array) { return ElementTypeNamed(array.element).value(); }

Flags OtherMxuFor(uint64_t seed) {
  const Flags designs[] = {{"--set=mxu.dataflow=os"},
                           {"--set=mxu.dataflow=is"},
                           {"--set=mxu.dataflow=os", "--set=mxu.design=cim",
                            "--set=mxu.cim_sum_rows=2", "--set=mxu.cim_core_cols=3"}};
  Flags flags = TargetFor(seed);
  const Flags& design = designs[seed / 3 % 3];
  flags.insert(flags.end(), design.begin(), design.end());
  flags.push_back(fmt::format("--set=mxu.rows={}", 1 + seed % 7));
  flags.push_back(fmt::format("--set=mxu.cols={}", 1 + seed % 11));
  return flags;
}

void CheckModel(uint64_t seed, const Flags& target, Model (*generate)(uint64_t) = RandomModel) {
  const Model model = generate(seed);
  const ScratchFolder folder;
  Flags command = {"run", folder.Write("model.mlir", model.text), "--out", folder.path() / "out"};
  for (const Array& argument : model.arguments) {
    Tensor tensor(TypeOf(argument), argument.shape);
    for (int64_t i = 0; i < tensor.size(); ++i) ASSERT_TRUE(tensor.Set(i, argument.data->at(i)));
    command.insert(command.end(), {"--input", folder.path() / (argument.name.substr(1) + ".npy")});
    WriteNpy(command.back(), tensor);
  }
  command.insert(command.end(), target.begin(), target.end());
  SCOPED_TRACE(
      fmt::format("seed {} with {}\n{}", seed, testing::PrintToString(target), model.text));

  // A race, or a read of memory never written, is a failed run too.
  const ToolResult run = RunTpuvp(command);
  ASSERT_EQ(run.status, 0) << run.err;
  for (size_t r = 0; r < model.results.size(); ++r) {
    const Array& want = model.results[r];
    const Tensor got = ReadNpy(folder.path() / fmt::format("out/result{}.npy", r), TypeOf(want),
                               want.shape, want.name);
    for (int64_t i = 0; i < got.size(); ++i) {
      ASSERT_EQ(got.At(i), want.data->at(i)) << want.name << IndexText(want.shape, i);
    }
  }
}

// TPUVP_TEST_SEED moves the tests to other graphs, for a longer search.
uint64_t FirstSeed() {
  const char* const first_seed = std::getenv("TPUVP_TEST_SEED");
  return first_seed != nullptr ? std::stoull(first_seed) : 0;
}

class RandomGraphs : public testing::TestWithParam<int> {};

TEST_P(RandomGraphs, OfWindowsGiveWhatANaiveEvaluatorDoes) {
  constexpr int kModels = 12;
  const uint64_t base = FirstSeed() + GetParam() * kModels;
  for (uint64_t seed = base; seed < base + kModels; ++seed)
    CheckModel(seed, seed % 7 == 0 ? OtherMxuFor(seed) : TargetFor(seed), RandomNetwork);
}

TEST_P(RandomGraphs, OfIndicesGiveWhatANaiveEvaluatorDoes) {
  constexpr int kModels = 6;
  const uint64_t base = FirstSeed() + GetParam() * kModels;
  for (uint64_t seed = base; seed < base + kModels; ++seed)
    CheckModel(seed, TargetFor(seed), RandomIndexing);
}

TEST_P(RandomGraphs, GiveWhatANaiveEvaluatorDoes) {
  constexpr int kModels = 25;
  const uint64_t base = FirstSeed() + GetParam() * kModels;
  for (uint64_t seed = base; seed < base + kModels; ++seed) CheckModel(seed, TargetFor(seed));
}

TEST_P(RandomGraphs, OfRaggedDotsGiveWhatANaiveEvaluatorDoes) {
  constexpr int kModels = 6;
  const uint64_t base = FirstSeed() + GetParam() * kModels;
  for (uint64_t seed = base; seed < base + kModels; ++seed)
    CheckModel(seed, TargetFor(seed), RandomRaggedDot);
}

TEST_P(RandomGraphs, OfInt4GiveWhatANaiveEvaluatorDoes) {
  constexpr int kModels = 12;
  const uint64_t base = FirstSeed() + GetParam() * kModels;
  for (uint64_t seed = base; seed < base + kModels; ++seed)
    CheckModel(seed, TargetFor(seed), RandomModelOfInt4);
}

TEST(RandomGraphsOnOtherMxus, GiveWhatANaiveEvaluatorDoes) {
  for (uint64_t seed = 0; seed < 45; ++seed) CheckModel(seed, OtherMxuFor(seed));
}

// A pool and a depthwise convolution along short rows, which no tile divides.
Model ChannelsFirstWindows(uint64_t seed) {
  std::mt19937_64 random(seed);
  ModelWriter model;
  const auto argument = [&](const Dims& shape) {
    Data data(Count(shape));
    for (int64_t& number : data) number = static_cast<int64_t>(random() % 7) - 3;
    return model.Argument("f32", shape, data, 3, /*donated=*/false);
  };
  constexpr int64_t kChannels = 131;
  const Array x = argument({2, kChannels, 23, 9});
  const Array kernel = argument({kChannels, 1, 5, 5});
  const Window window{5, 2, 2, 1};
  const std::vector<Array> results = {
      ReduceWindow(model, "maximum", x, {{}, {}, {5, 1, 2, 1}, {5, 1, 2, 1}}),
      Convolution(model, x, kernel,
                  {{0, 2, 3, 1}, {2, 3, 1, 0}, {0, 2, 3, 1}, {window, window}, kChannels}, "f32")};
  return {model.Finish(results), model.arguments(), results};
}

TEST(TransposedHalos, GiveWhatANaiveEvaluatorDoes) {
  for (uint64_t seed = 0; seed < 2; ++seed) {
    const ScratchFolder folder;
    Flags target = {"--chip", seed == 0 ? "v5e" : "v5p", "--set=vmem.size_kib=512"};
    Flags command = {"compile", folder.Write("model.mlir", ChannelsFirstWindows(seed).text),
                     "--print=tiles"};
    command.insert(command.end(), target.begin(), target.end());
    EXPECT_NE(RunTpuvp(command).out.find("transposed"), std::string::npos) << seed;
    target.push_back("--jitter=1");
    CheckModel(seed, target, ChannelsFirstWindows);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeded, RandomGraphs, testing::Range(0, 8));

}  // namespace
}  // namespace tpuvp::differential
