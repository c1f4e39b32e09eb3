#include <benchmark/benchmark.h>
#include <cblas.h>
#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "models/arch/isa/memory_map.h"
#include "models/mxu/matmul.h"

namespace tpuvp {
namespace {

constexpr int kSide = 1024;
constexpr int kArraySide = 128;

void CountFlops(benchmark::State& state, double macs) {
  state.counters["flops"] = {2 * macs, benchmark::Counter::kIsIterationInvariantRate};
}

void OpenBlasSgemm(benchmark::State& state) {
  openblas_set_num_threads(1);
  const std::vector<float> a(kSide * kSide, 1);
  std::vector<float> c(a.size());
  for ([[maybe_unused]] auto step : state) {
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, kSide, kSide, kSide, 1, a.data(), kSide,
                a.data(), kSide, 0, c.data(), kSide);
  }
  CountFlops(state, 1.0 * kSide * kSide * kSide);
  state.SetLabel(openblas_get_corename());
}
BENCHMARK(OpenBlasSgemm)->Unit(benchmark::kMillisecond);

struct Mode {
  ElementType type;
  uint8_t f32_passes = 1;
  uint8_t transpose_lhs = 0;
  uint8_t transpose_rhs = 0;
};

// The same product, as the commands that firmware would give a 128 x 128 array.
void MxuKernel(benchmark::State& state, Mode mode) {
  constexpr uint32_t kMatrixBytes = 4 * kSide * kSide;
  const auto vmem = hwy::AllocateAligned<uint8_t>(3 * kMatrixBytes);
  std::fill_n(vmem.get(), 3 * kMatrixBytes, 0x3c);  // A small number in every type.
  const int bytes = BytesOf(mode.type);
  const int pitch = kSide * bytes;
  MatmulDescriptor d{0,
                     0,
                     0,
                     static_cast<uint32_t>(state.range(0)),
                     kArraySide,
                     kArraySide,
                     4 * kSide,
                     pitch,
                     pitch,
                     0,
                     0,
                     mode.type,
                     mode.type,
                     0,
                     mode.transpose_lhs,
                     mode.transpose_rhs,
                     mode.f32_passes};
  for ([[maybe_unused]] auto step : state) {
    for (int col = 0; col < kSide; col += kArraySide) {
      for (int k = 0; k < kSide; k += kArraySide) {
        d.acc = kVmemBase + col * 4;
        d.lhs = kVmemBase + kMatrixBytes + k * (mode.transpose_lhs ? pitch : bytes);
        d.rhs = kVmemBase + 2 * kMatrixBytes +
                (mode.transpose_rhs ? col * pitch + k * bytes : k * pitch + col * bytes);
        d.accumulate = k > 0;
        Multiply(d, vmem.get());
      }
    }
  }
  CountFlops(state, 1.0 * d.m * kSide * kSide);
}

void Rows(benchmark::internal::Benchmark* run) {
  run->ArgName("m")->Arg(kSide)->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(MxuKernel, bf16, Mode{ElementType::kBf16})->Apply(Rows)->Arg(128)->Arg(8);
BENCHMARK_CAPTURE(MxuKernel, bf16_lhs_transposed, Mode{ElementType::kBf16, 1, 1})->Apply(Rows);
BENCHMARK_CAPTURE(MxuKernel, bf16_rhs_transposed, Mode{ElementType::kBf16, 1, 0, 1})->Apply(Rows);
BENCHMARK_CAPTURE(MxuKernel, f32_6_passes, Mode{ElementType::kF32, 6})->Apply(Rows);
BENCHMARK_CAPTURE(MxuKernel, f32, Mode{ElementType::kF32})->Apply(Rows);
BENCHMARK_CAPTURE(MxuKernel, fp8, Mode{ElementType::kF8E4M3})->Apply(Rows);
BENCHMARK_CAPTURE(MxuKernel, i16, Mode{ElementType::kI16})->Apply(Rows);
BENCHMARK_CAPTURE(MxuKernel, i8, Mode{ElementType::kI8})->Apply(Rows);
BENCHMARK_CAPTURE(MxuKernel, i4, Mode{ElementType::kI4})->Apply(Rows);

}  // namespace
}  // namespace tpuvp
