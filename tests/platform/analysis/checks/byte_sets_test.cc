#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>

#include "platform/analysis/checks/access_index.h"
#include "platform/analysis/checks/byte_overlap.h"
#include "platform/analysis/checks/written_bytes.h"

namespace tpuvp {
namespace {

// A random strided view, both as a ByteSet and spelled out.
struct View {
  View(std::mt19937& random, uint64_t base) {
    const uint64_t address = base + random() % 200;
    const uint64_t run_bytes = 1 + random() % (random() % 4 == 0 ? 150 : 6);
    ByteSetBuilder builder(address, run_bytes);
    for (uint64_t i = 0; i < run_bytes; ++i) bytes.insert(address + i);
    for (int axis = random() % 4; axis > 0; --axis) {
      const int count = 1 + random() % 5;
      const int stride = (static_cast<int>(random() % 13) - 6) * (random() % 2 == 0 ? 8 : 7);
      builder.Repeat(count, stride);
      for (const uint64_t byte : std::set(bytes)) {
        for (int i = 1; i < count; ++i) bytes.insert(byte + i * stride);
      }
    }
    EXPECT_TRUE(builder.Build(set));
  }

  ByteSet set;
  std::set<uint64_t> bytes;
};

TEST(ByteSets, OverlapExactlyWhenTheyShareAByte) {
  std::mt19937 random(1);
  int overlaps = 0;
  for (int i = 0; i < 2000; ++i) {
    const View a(random, 1000);
    const View b(random, 1000);
    ASSERT_EQ(a.set.address, *a.bytes.begin());
    ASSERT_EQ(a.set.end(), *a.bytes.rbegin() + 1);
    bool shared = false;
    for (const uint64_t byte : a.bytes) shared = shared || b.bytes.count(byte) != 0;
    const std::optional<ByteRange> found = FindOverlap(a.set, b.set);
    ASSERT_EQ(found.has_value(), shared) << "case " << i;
    if (!found) continue;
    ++overlaps;
    for (uint64_t byte = found->begin; byte < found->end; ++byte) {
      ASSERT_EQ(a.bytes.count(byte) + b.bytes.count(byte), 2) << "case " << i;
    }
  }
  EXPECT_GT(overlaps, 200);
  EXPECT_LT(overlaps, 1800);
}

TEST(ByteSets, AreComparedToTheLastRowOrNotAtAll) {
  // They meet only at the strides' least common multiple.
  const ByteSet a{0, 1, 1, {{{5'000'002, 5'000'000}}}};
  const ByteSet b{5'000'001, 1, 1, {{{5'000'000, 5'000'001}}}};
  EXPECT_EQ(FindOverlap(a, b).value().begin, uint64_t{5'000'000} * 5'000'001);
  EXPECT_THROW(FindOverlap(a, b, 1000), OverlapUndecided);
}

TEST(AccessIndex, VisitsEveryAccessThatSharesAByte) {
  std::mt19937 random(3);
  AccessIndex index;
  std::vector<ByteSet> added;
  for (Peer number = 0; number < 600; ++number) {
    const ByteSet bytes = View(random, 1000 + random() % 3000).set;
    const Access access{nullptr, false, bytes.end(), bytes, number};
    std::set<Peer> visited;
    index.Visit(access, [&](const Access& old) { return !visited.insert(old.owner).second; });
    for (Peer old = 0; old < number; ++old) {
      ASSERT_TRUE(visited.count(old) != 0 || !FindOverlap(added[old], bytes))
          << old << " " << number;
    }
    index.Add(access);
    added.push_back(bytes);
  }
}

TEST(WrittenBytes, AgreesWithASetOfBytes) {
  std::mt19937 random(2);
  // Around the edge of a page.
  constexpr uint64_t kBase = (1 << 20) - 100;
  for (int round = 0; round < 40; ++round) {
    WrittenBytes written;
    std::set<uint64_t> expected;
    for (int i = 0; i < 20; ++i) {
      const View write(random, kBase);
      written.Add(write.set);
      expected.insert(write.bytes.begin(), write.bytes.end());
      const View read(random, kBase);
      const std::optional<ByteRange> found = written.FindUnwritten(read.set);
      ASSERT_EQ(found.has_value(), !std::includes(expected.begin(), expected.end(),
                                                  read.bytes.begin(), read.bytes.end()));
      if (!found) continue;
      ASSERT_EQ(read.bytes.count(found->begin), 1);
      ASSERT_EQ(expected.lower_bound(found->begin), expected.lower_bound(found->end));
    }
  }
}

TEST(WrittenBytes, FindsTheOneHoleInWholePages) {
  WrittenBytes written;
  written.Add({0, 100001});
  written.Add({100002, 100000});
  const std::optional<ByteRange> hole = written.FindUnwritten({0, 200002});
  ASSERT_TRUE(hole);
  EXPECT_EQ(hole->begin, 100001);
  EXPECT_EQ(hole->end, 100002);
  written.Add({100001, 1});
  EXPECT_FALSE(written.FindUnwritten({0, 200002}));
}

}  // namespace
}  // namespace tpuvp
