#include <benchmark/benchmark.h>

#include <algorithm>
#include <limits>
#include <string>

#include "tests/bench/tpuvp_seconds.h"
#include "tests/harness/files.h"

namespace tpuvp {
namespace {

// Runs an ELF, since a scenario's compiler and reference would add to both sides and hide the cost.
// The sides take turns and each keeps its best time, which a busy host disturbs least.
void ChecksCost(benchmark::State& state, const char* source) {
  const ScratchFolder folder;
  const std::string elf = folder.path() / "example.elf";
  const std::string out = folder.path() / "out";
  TpuvpSeconds({"asm", SourceFolder() / source, "-o", elf});
  double checked = std::numeric_limits<double>::infinity();
  double unchecked = checked;
  for ([[maybe_unused]] auto step : state) {
    unchecked = std::min(unchecked, TpuvpSeconds({"run", elf, "--out", out, "--no-checks"}));
    checked = std::min(checked, TpuvpSeconds({"run", elf, "--out", out, "--checks"}));
  }
  state.counters["checked_ms"] = 1e3 * checked;
  state.counters["unchecked_ms"] = 1e3 * unchecked;
  state.counters["ratio"] = checked / unchecked;
}

void Configure(benchmark::internal::Benchmark* runs) {
  runs->Iterations(7)->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(ChecksCost, matmul_s, "firmware/examples/matmul.s")->Apply(Configure);
BENCHMARK_CAPTURE(ChecksCost, matmul_c, "scenarios/c/matmul.c")->Apply(Configure);
BENCHMARK_CAPTURE(ChecksCost, attention_c, "scenarios/c/attention.c")->Apply(Configure);

}  // namespace
}  // namespace tpuvp
