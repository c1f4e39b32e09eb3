#include "models/memory/known_bytes.h"

#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace tpuvp {
namespace {

constexpr uint64_t kTestBytes = 2048;

TEST(KnownBytes, AgreesWithAnArrayOfBytesAndMarks) {
  std::mt19937 random(1);
  KnownBytes known;
  std::vector<uint8_t> values(kTestBytes), marks(kTestBytes), read(kTestBytes);
  for (int turn = 0; turn < 2000; ++turn) {
    const uint64_t first = random() % 800, run = 1 + random() % 150;
    const uint64_t rows = 1 + random() % 5, pitch = random() % 200;
    const uint64_t planes = 1 + random() % 3, plane_pitch = random() % 140;
    ByteSet set;
    ASSERT_TRUE(
        ByteSetBuilder(first, run).Repeat(rows, pitch).Repeat(planes, plane_pitch).Build(set));
    const bool forgets = turn % 4 == 0;
    const std::vector<uint8_t> written(run, forgets ? 0 : random());
    const bool had_all = known.HasAll(set);
    const std::vector<uint8_t> old_marks = marks;
    bool were_all_marked = true;
    for (uint64_t row = 0; row < rows * planes; ++row) {
      const uint64_t at = first + row % rows * pitch + row / rows * plane_pitch;
      if (!forgets) known.Write(at, written.data(), run);
      for (uint64_t i = at; i < at + run; ++i) {
        were_all_marked = were_all_marked && old_marks[i] != 0;
        values[i] = written[0];
        marks[i] = !forgets;
      }
    }
    if (forgets) known.Forget(set);
    ASSERT_EQ(had_all, were_all_marked) << turn;
    known.Read(0, read.data(), kTestBytes);
    ASSERT_EQ(read, values) << turn;
    known.ReadMarks(0, read.data(), kTestBytes);
    ASSERT_EQ(read, marks) << turn;
  }
  known.Forget({0, kTestBytes});
  EXPECT_TRUE(known.empty());
}

TEST(KnownBytes, AFullMemoryTakesNoNewBytesButReplacesOldOnes) {
  KnownBytes known;
  const std::vector<uint8_t> ones(256, 1), twos(256, 2);
  known.Write(0, ones.data(), 256, 128);
  known.Write(0, twos.data(), 256, 128);
  uint8_t last = 0;
  known.Read(127, &last, 1);
  EXPECT_EQ(last, 2);
  EXPECT_FALSE(known.HasAny(128, 128));
}

}  // namespace
}  // namespace tpuvp
