#include <benchmark/benchmark.h>

#include <cstdint>
#include <string>
#include <vector>

#include "models/vector/interpreter.h"
#include "tests/models/vector/programs.h"

namespace tpuvp::programs {
namespace {

// Loads bf16, applies one instruction and stores bf16, over a tile of the given columns and rows.
void VectorUnit(benchmark::State& state, std::string_view mnemonic) {
  const auto cols = static_cast<int32_t>(state.range(0));
  const auto rows = static_cast<int32_t>(state.range(1));
  std::vector<uint8_t> vmem(4 * cols * rows, 0x3f);
  const VectorCommand command{Tile(cols, rows),
                              {View(0, ElementType::kBf16, 2, 2 * cols),
                               View(2 * cols * rows, ElementType::kBf16, 2, 2 * cols)},
                              {},
                              {Load(1, 0), Op(mnemonic, 2, 1, 1), Store(2, 1)}};
  for ([[maybe_unused]] auto step : state) RunVectorCommand({128, 8}, command, vmem.data());
  state.SetItemsProcessed(state.iterations() * cols * rows);
}

void Large(benchmark::internal::Benchmark* run) {
  run->ArgNames({"cols", "rows"})->Args({1024, 256});
}

BENCHMARK_CAPTURE(VectorUnit, fadd, "v.fadd")->Apply(Large)->Args({130, 9})->Args({5, 3});
BENCHMARK_CAPTURE(VectorUnit, fmax, "v.fmax")->Apply(Large);
BENCHMARK_CAPTURE(VectorUnit, reduce, "v.reduce.fadd")->Apply(Large);
BENCHMARK_CAPTURE(VectorUnit, exp, "v.exp")->Apply(Large);
BENCHMARK_CAPTURE(VectorUnit, log, "v.log")->Apply(Large);
BENCHMARK_CAPTURE(VectorUnit, tanh, "v.tanh")->Apply(Large);
BENCHMARK_CAPTURE(VectorUnit, erf, "v.erf")->Apply(Large);
BENCHMARK_CAPTURE(VectorUnit, sin, "v.sin")->Apply(Large);

}  // namespace
}  // namespace tpuvp::programs
