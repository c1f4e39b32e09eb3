#include <benchmark/benchmark.h>

#include <ctime>
#include <stdexcept>
#include <string>

#include "platform/analysis/checks/checker.h"
#include "tests/platform/system/rig/rig.h"

namespace tpuvp {
namespace {

// Loads, stores, arithmetic and branches, in about the mix of compiled code.
constexpr const char* kScalarLoop = R"(
    li s0, 10000000; li s1, 0x80000
1:  andi t0, s0, 1023; slli t0, t0, 3; add t0, t0, s1
    ld t1, 0(t0); mul t2, t1, s0; xor t1, t1, t2; addi t1, t1, 1; sd t1, 0(t0)
    addi s0, s0, -1; bnez s0, 1b)";

// A copy, a product and a vector command in a row, with five waits and signals between them.
constexpr const char* kPipeline = R"(
    .equ IN, VMEM_BASE; .equ ACC, IN + 0x10000; .equ OUT, ACC + 0x10000
    copy QUEUE_DMA0, destination=HBM_BASE, row_bytes=32768, rank=1, count=[1], pad_before=[1]
    signal QUEUE_DMA0, 3
    li s0, ROUNDS
1:  wait QUEUE_DMA0, 3
    copy QUEUE_DMA0, source=HBM_BASE, destination=IN, row_bytes=32768, done_semaphore=1
    wait QUEUE_MXU0, 1
    matmul QUEUE_MXU0, acc=ACC, lhs=IN, rhs=IN, m=128, k=128, n=128, acc_pitch=512, lhs_pitch=256, rhs_pitch=256, lhs_type=bf16, rhs_type=bf16
    signal QUEUE_MXU0, 2
    wait QUEUE_VECTOR, 2
    increment OUT, ACC, 16384
    signal QUEUE_VECTOR, 3
    addi s0, s0, -1; bnez s0, 1b
    signal QUEUE_VECTOR, 4; wait 0, 4; wait 0, 3)";

// Times System::Run alone, and reports `items` for each run as a rate.
void TimeRuns(benchmark::State& state, const std::string& code, const SystemOptions& options,
              int64_t items) {
  for ([[maybe_unused]] auto step : state) {
    state.SetIterationTime(std::stod(InChildProcess([&] {
      Rig rig(code, options);
      const std::clock_t start = std::clock();
      const Outcome outcome = rig.Run();
      if (outcome.failure) throw std::runtime_error(outcome.failure_message);
      return std::to_string(static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
    })));
  }
  state.SetItemsProcessed(state.iterations() * items);
}

void ScalarInstructions(benchmark::State& state) { TimeRuns(state, kScalarLoop, {}, 100000000); }

void Commands(benchmark::State& state) {
  SystemOptions options;
  options.timing_only = state.range(0) == 0;
  if (state.range(1) != 0) options.make_checker = MakeChecker;
  const int rounds = options.timing_only ? 100000 : 3000;
  TimeRuns(state, ".equ ROUNDS, " + std::to_string(rounds) + kPipeline, options, 3 * rounds);
}

BENCHMARK(ScalarInstructions)->UseManualTime()->Unit(benchmark::kMillisecond);
BENCHMARK(Commands)
    ->ArgNames({"values", "checks"})
    ->ArgsProduct({{0, 1}, {0, 1}})
    ->UseManualTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace tpuvp
