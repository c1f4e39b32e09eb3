#include "firmware/compiler/backend/buffers.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "tests/firmware/compiler/backend/sketch.h"

namespace tpuvp::compiler {
namespace {

constexpr int64_t kUnit = 512;

class Buffers : public testing::Test, protected Sketch {
 protected:
  BufferId Vmem(int64_t units = 1) { return Add(MemorySpace::kVmem, units * kUnit); }
  static Statement Step(BufferId from, BufferId to) { return KernelOf({VectorOf(from, to)}); }
  bool Fits(int64_t units) { return !PlaceBuffers(program, {0, units * kUnit, 0, units * kUnit}); }
  bool Overlap(BufferId a, BufferId b) const {
    const Buffer& x = program.buffers[a];
    const Buffer& y = program.buffers[b];
    return x.offset < y.offset + y.bytes && y.offset < x.offset + x.bytes;
  }
  BufferId Given() {
    program.buffers[Vmem()].live_at_start = true;
    return static_cast<BufferId>(program.buffers.size() - 1);
  }
};

TEST_F(Buffers, SumsThatAKernelInALoopReadsFirstAreHeldOnlyThere) {
  const BufferId first = Vmem(), second = Vmem();
  program.body.push_back(Loop(2, {Step(first, first), Step(second, second)}));
  const std::vector<LiveRange> uses = UsesOfBuffers(program);
  EXPECT_LT(uses[first].last, uses[second].first);
}

TEST_F(Buffers, AChainRestsMemoryIfItCanAndPacksIfItMust) {
  std::vector<BufferId> chain = {Given()};
  for (int i = 0; i < 20; ++i) {
    chain.push_back(Vmem());
    program.body.push_back(Step(chain[i], chain[i + 1]));
  }
  program.buffers[chain.back()].live_at_end = true;
  ASSERT_TRUE(Fits(100));
  EXPECT_FALSE(Overlap(chain[5], chain[7]));
  EXPECT_FALSE(Overlap(chain[5], chain[8]));
  ASSERT_TRUE(Fits(3));
  EXPECT_TRUE(Overlap(chain[5], chain[7]));
  const std::optional<Shortage> shortage = PlaceBuffers(program, {0, 2 * kUnit, 0, 0});
  ASSERT_TRUE(shortage);
  EXPECT_EQ(shortage->space, MemorySpace::kVmem);
  EXPECT_EQ(shortage->needed_bytes, 3 * kUnit);
}

TEST_F(Buffers, WhatALoopReadsLivesThroughIt) {
  const BufferId given = Given();
  const BufferId before = Vmem();
  const BufferId a = Vmem();
  const BufferId b = Vmem();
  const BufferId after = Vmem();
  program.body = {Step(given, before), Loop(3, {Step(before, a), Step(a, b), Step(b, after)}),
                  Step(after, given)};
  ASSERT_TRUE(Fits(5));
  EXPECT_FALSE(Overlap(before, b));
  EXPECT_FALSE(Overlap(after, a));
  EXPECT_FALSE(Fits(4));
}

TEST_F(Buffers, AValueCarriedBetweenIterationsKeepsItsMemory) {
  const BufferId given = Given();
  const BufferId carried = Vmem();
  const BufferId later = Vmem();
  program.body = {Loop(
      3, {Step(carried, given), Step(given, carried), Step(given, later), Step(later, given)})};
  EXPECT_FALSE(Fits(2));
  ASSERT_TRUE(Fits(3));
  EXPECT_FALSE(Overlap(carried, later));
}

TEST_F(Buffers, LargeKernelsStartFromOppositeEnds) {
  const BufferId first_in = Vmem(2);
  const BufferId first_out = Vmem(3);
  const BufferId second_in = Vmem(2);
  const BufferId second_out = Vmem(3);
  program.body = {Loop(2, {Step(first_in, first_out), Step(second_in, second_out)})};
  ASSERT_TRUE(Fits(8));
  EXPECT_FALSE(Overlap(second_in, first_in) || Overlap(second_in, first_out));
  EXPECT_FALSE(Overlap(second_in, second_out));
  EXPECT_TRUE(Fits(5));
}

TEST_F(Buffers, ConstantsComeFirst) {
  program.buffers[Add(MemorySpace::kHbm, 100)].live_at_start = true;
  program.buffers[Add(MemorySpace::kHbm, 3)].contents = "abc";
  ASSERT_TRUE(Fits(2));
  EXPECT_EQ(program.buffers[1].offset, 0);
  EXPECT_EQ(program.buffers[0].offset, kUnit);
}

TEST_F(Buffers, ThoseLiveTogetherNeverOverlap) {
  constexpr int kCount = 400;
  std::vector<int> last_use(kCount);
  Vmem();
  for (int i = 1; i < kCount; ++i) {
    const BufferId source = std::max(0, i - 1 - Pick(12));
    program.body.push_back(Step(source, Vmem(1 + Pick(9))));
    last_use[source] = last_use[i] = i;
  }
  ASSERT_TRUE(Fits(130));
  for (int a = 1; a < kCount; ++a) {
    EXPECT_LE(program.buffers[a].offset + program.buffers[a].bytes, 130 * kUnit);
    for (int b = a + 1; b <= last_use[a]; ++b) EXPECT_FALSE(Overlap(a, b)) << a << ", " << b;
  }
}

}  // namespace
}  // namespace tpuvp::compiler
