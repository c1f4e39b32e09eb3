#include "models/scalar/matmul_blocks.h"

#include <gtest/gtest.h>

#include <array>
#include <vector>

#include "models/kernel/failure.h"

namespace tpuvp {
namespace {

// 4 x 12 by 12 x 20 in bf16, with rhs stored transposed.
MatmulDescriptor WholeMatmul() {
  MatmulDescriptor whole{1000, 2000, 3000, 4, 12, 20, 80, 24, 24};
  whole.lhs_type = whole.rhs_type = ElementType::kBf16;
  whole.transpose_rhs = 1;
  return whole;
}

TEST(MatmulBlocks, ARoundOfBlocksGoesThroughKTogether) {
  const MatmulBlocks blocks({0, 2, 4, 8, 8, 1}, WholeMatmul());
  using Row = std::array<uint32_t, 7>;
  std::vector<Row> rows;
  for (uint32_t i = 0; i < blocks.count(); ++i) {
    const auto [mxu, part] = blocks.At(i);
    rows.push_back({mxu, part.acc, part.lhs, part.rhs, part.k, part.n, part.accumulate});
  }
  EXPECT_EQ(rows, (std::vector<Row>{{0, 1000, 2000, 3000, 8, 8, 0},
                                    {1, 1032, 2000, 3192, 8, 8, 0},
                                    {0, 1000, 2016, 3016, 4, 8, 1},
                                    {1, 1032, 2016, 3208, 4, 8, 1},
                                    {0, 1064, 2000, 3384, 8, 4, 0},
                                    {0, 1064, 2016, 3400, 4, 4, 1}}));
}

TEST(MatmulBlocks, TheBatchIsOutermost) {
  const MatmulBlocks blocks({0, 3, 3, 12, 20, 2, 320, -96, 0}, WholeMatmul());
  ASSERT_EQ(blocks.count(), 4);
  const auto [mxu, last] = blocks.At(3);
  EXPECT_EQ(mxu, 0);
  EXPECT_EQ(last.m, 1);
  EXPECT_EQ(last.acc, 1000 + 320 + 3 * 80);
  EXPECT_EQ(last.lhs, 2000 - 96 + 3 * 24);
  EXPECT_EQ(last.rhs, 3000);
}

TEST(MatmulBlocks, RefusesWhatItCannotCutUp) {
  EXPECT_THROW(MatmulBlocks({0, 1, 4, 0, 8, 1}, WholeMatmul()), Fault);
  EXPECT_THROW(MatmulBlocks({0, 1, 1, 1, 1, 1U << 30}, WholeMatmul()), Fault);
  MatmulDescriptor grouped = WholeMatmul();
  grouped.lhs_group_rows = 2;
  EXPECT_THROW(MatmulBlocks({0, 1, 4, 8, 8, 1}, grouped), Fault);
}

}  // namespace
}  // namespace tpuvp
