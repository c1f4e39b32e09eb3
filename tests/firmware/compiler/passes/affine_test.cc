#include "firmware/compiler/ir/fusion/affine.h"

#include <gtest/gtest.h>

namespace tpuvp::compiler {
namespace {

TEST(Reindex, JoinsDimensions) {
  const Reindexed joined = Reindex({Affine::OfAxis(0), Affine::OfAxis(1)}, {3, 4}, {12}, {3, 4});
  EXPECT_EQ(joined.index, (Index{{0, {{0, 4}, {1, 1}}, {}}}));
}

TEST(Reindex, AsksToSplitAnAxisThatCrossesDimensions) {
  const Reindexed parted = Reindex({Affine::OfAxis(0)}, {12}, {3, 4}, {12});
  ASSERT_TRUE(!parted.index && parted.split);
  EXPECT_EQ(parted.split->axis, 0);
  EXPECT_EQ(parted.split->inner_extent, 4);
}

TEST(Reindex, KeepsASliceThatStaysInOneRow) {
  const Reindexed row = Reindex({{5, {{0, 1}}, {}}}, {12}, {3, 4}, {3});
  EXPECT_EQ(row.index, (Index{{1, {}, {}}, {1, {{0, 1}}, {}}}));
}

TEST(Reindex, GivesUpOnFactorsThatDoNotNest) {
  const Reindexed tangled = Reindex({Affine::OfAxis(0), Affine::OfAxis(1)}, {4, 3}, {3, 4}, {4, 3});
  EXPECT_FALSE(tangled.index || tangled.split);
}

}  // namespace
}  // namespace tpuvp::compiler
