#include <benchmark/benchmark.h>
#include <sys/resource.h>

#include <stdexcept>

#include "tests/support/files.h"
#include "tests/support/process.h"

namespace tpuvp {
namespace {

double ChildrenSeconds() {
  rusage usage = {};
  getrusage(RUSAGE_CHILDREN, &usage);
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         1e-6 * static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

double SecondsOf(const std::vector<std::string>& arguments) {
  const double before = ChildrenSeconds();
  const ProcessResult run = RunTpuvp(arguments);
  if (run.status != 0) throw std::runtime_error(run.err);
  return ChildrenSeconds() - before;
}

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
    plain_seconds += SecondsOf(plain);
    const double seconds = SecondsOf(traced);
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
