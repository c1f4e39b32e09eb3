#include "firmware/compiler/kernels/matmul_tiling.h"

#include <gtest/gtest.h>

#include "models/arch/chip/chip_loader.h"

namespace tpuvp::compiler {
namespace {

enum : int { kRows, kColumns, kDepth };

// Row-major bf16 operands and an f32 result, all in HBM.
std::optional<MatmulTiling> TilingOf(int64_t m, int64_t n, int64_t k,
                                     const std::vector<std::string>& settings = {}) {
  const auto tensor = [](ElementType type, std::vector<int64_t> strides) {
    const Strided strided{{0, 0, std::move(strides)}, type};
    return MatmulTensor{strided, strided.MinorFirst()};
  };
  MatmulProblem problem;
  problem.extents = {m, n, k};
  problem.axes = {{{}, {kRows}, {kColumns}, {kDepth}}};
  problem.lhs = tensor(ElementType::kBf16, {2 * k, 0, 2});
  problem.rhs = tensor(ElementType::kBf16, {0, 2, 2 * n});
  problem.output = tensor(ElementType::kF32, {4 * n, 4, 0});
  problem.accumulator = {kColumns, kRows};
  return ChooseMatmulTiling(problem, Machine(LoadChip("v5e", settings)));
}

TEST(MatmulTiling, ASmallMatmulIsOneTile) { EXPECT_EQ(TilingOf(8, 128, 128)->grid.Tiles(), 1); }

TEST(MatmulTiling, TilesAreWholeBlocksOfTheArrayAndFitVmemTwice) {
  for (const int64_t vmem_kib : {1024, 8192, 65536}) {
    const auto tiling = TilingOf(4096, 4096, 4096, {"vmem.size_kib=" + std::to_string(vmem_kib)});
    const std::vector<int64_t>& tile = tiling.value().grid.tile;
    EXPECT_EQ(tile[kColumns] % 128, 0);
    EXPECT_EQ(tile[kDepth] % 128, 0);
    const int64_t bytes =
        2 * tile[kDepth] * (tile[kRows] + tile[kColumns]) + 4 * tile[kRows] * tile[kColumns];
    EXPECT_LE(2 * bytes, vmem_kib << 10);
  }
}

TEST(MatmulTiling, AFewRowsReadTheWeightsOnce) {
  EXPECT_EQ(TilingOf(16, 8192, 8192)->grid.tile[kRows], 16);
}

TEST(MatmulTiling, WhereHbmIsTheBoundMoreVmemBuysReuse) {
  const auto operand_loads = [](const std::string& vmem_kib) {
    const TileGrid grid =
        TilingOf(8192, 8192, 8192, {"hbm.bandwidth_gb_s=50", "vmem.size_kib=" + vmem_kib})->grid;
    return grid.TilesAlong(kRows) + grid.TilesAlong(kColumns);
  };
  EXPECT_LT(operand_loads("65536"), operand_loads("4096"));
}

}  // namespace
}  // namespace tpuvp::compiler
