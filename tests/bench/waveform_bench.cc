#include <benchmark/benchmark.h>

#include <string>
#include <vector>

#include "tests/bench/tpuvp_seconds.h"
#include "tests/harness/files.h"

namespace tpuvp {
namespace {

// Whole runs with values and random arguments, in turn with and without --vcd.
void VcdCost(benchmark::State& state, const char* program, const char* option) {
  const ScratchFolder folder;
  const std::vector<std::string> plain = {"run", SourceFolder() / program, option, "--out",
                                          folder.path()};
  std::vector<std::string> traced = plain;
  traced.emplace_back("--vcd");
  double plain_seconds = 0;
  double traced_seconds = 0;
  for ([[maybe_unused]] auto step : state) {
    plain_seconds += TpuvpSeconds(plain);
    const double seconds = TpuvpSeconds(traced);
    traced_seconds += seconds;
    state.SetIterationTime(seconds);
  }
  state.counters["times_untraced"] = traced_seconds / plain_seconds;
}

void Configure(benchmark::internal::Benchmark* run) {
  run->UseManualTime()->MinTime(2)->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(VcdCost, matmul, "firmware/examples/matmul.s", "--chip=v5e")->Apply(Configure);
BENCHMARK_CAPTURE(VcdCost, training_step, "scenarios/network/data_parallel.mlir", "--topology=2x2")
    ->Apply(Configure);

}  // namespace
}  // namespace tpuvp
