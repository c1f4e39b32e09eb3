#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstring>
#include <random>
#include <vector>

#include "models/dma/copy_plan.h"
#include "models/dma/copy_rows.h"

namespace tpuvp {
namespace {

using ::testing::HasSubstr;
using Bytes = std::vector<uint8_t>;

constexpr uint64_t kSize = 1 << 14;
constexpr MemorySizes kSizes = {kSize, kSize, 0, kSize};

// The descriptor's definition, one byte at a time.
void ReferenceCopy(const DmaDescriptor& copy, const Bytes& hbm, Bytes& vmem) {
  int64_t rows = 1;
  for (uint32_t axis = 0; axis < copy.rank; ++axis) rows *= copy.count[axis];
  for (int64_t row = 0; row < rows; ++row) {
    uint64_t from = copy.source - kHbmBase;
    uint64_t to = copy.destination - kVmemBase;
    bool padding = false;
    int64_t rest = row;
    for (uint32_t axis = 0; axis < copy.rank; rest /= copy.count[axis++]) {
      const int64_t position = rest % copy.count[axis];
      from += position * copy.source_stride[axis];
      to += position * copy.destination_stride[axis];
      padding |=
          position < copy.pad_before[axis] || position + copy.pad_after[axis] >= copy.count[axis];
    }
    for (uint64_t i = 0; i < copy.row_bytes; ++i) {
      vmem.at(to + i) = padding ? copy.fill >> (i % 4 * 8) : hbm.at(from + i);
    }
  }
}

DmaDescriptor RandomCopy(std::mt19937_64& random) {
  DmaDescriptor copy{kHbmBase + kSize / 2, kVmemBase + kSize / 2, 1 + random() % 9};
  copy.rank = random() % (kDmaAxes + 1);
  copy.fill = random() % 3 == 0 ? 0 : random();
  auto dense = static_cast<int64_t>(copy.row_bytes);
  const auto stride = [&] { return random() % 2 ? dense : int64_t(random() % 129) - 64; };
  for (int axis = 0; axis < kDmaAxes; ++axis) {
    copy.count[axis] = 1 + random() % 4;
    copy.pad_before[axis] = random() % 4 == 0 ? random() % 3 : 0;
    copy.pad_after[axis] = random() % 4 == 0 ? random() % 3 : 0;
    copy.source_stride[axis] = stride();
    copy.destination_stride[axis] = stride();
    dense *= copy.count[axis];
  }
  return copy;
}

RowMemory ByTransport(Bytes& memory, uint64_t base, bool write) {
  return {nullptr, 0, [&memory, base, write](uint64_t address, uint8_t* row, uint64_t bytes) {
            uint8_t* place = &memory.at(address - base);
            std::memcpy(write ? place : row, write ? row : place, bytes);
          }};
}

TEST(CopyRows, EveryPathEqualsTheDefinition) {
  std::mt19937_64 random(1);
  Bytes hbm(kSize);
  for (uint8_t& byte : hbm) byte = random();
  for (int trial = 0; trial < 2000; ++trial) {
    const DmaDescriptor copy = RandomCopy(random);
    const int64_t bytes = PlanCopy(copy, kSizes).bytes();
    Bytes expected(kSize), direct(kSize), in_pieces(kSize);
    ReferenceCopy(copy, hbm, expected);

    const RowMemory source{hbm.data(), kHbmBase};
    CopyRows(copy, bytes, source, {direct.data(), kVmemBase});
    ASSERT_TRUE(direct == expected) << "trial " << trial;

    for (StreamRange piece; piece.offset < bytes; piece.offset += piece.bytes) {
      piece.bytes = 1 + random() % (bytes - piece.offset);
      Bytes stream(piece.bytes);
      GatherRows(copy, piece, trial % 2 ? source : ByTransport(hbm, kHbmBase, false),
                 stream.data());
      ScatterRows(copy, piece, stream.data(),
                  trial % 3 ? RowMemory{in_pieces.data(), kVmemBase}
                            : ByTransport(in_pieces, kVmemBase, true));
    }
    ASSERT_TRUE(in_pieces == expected) << "trial " << trial;
  }
}

TEST(CopyPlan, WhatItPassesStaysInsideTheMemories) {
  constexpr uint64_t kEdges[] = {0,          1,     kSize,       0xffffffff, 0x80000000,
                                 1ULL << 63, ~0ULL, ~0ULL >> 1U, 0 - kSize,  1ULL << 32};
  std::mt19937_64 random(2);
  int passed = 0;
  int refused = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    DmaDescriptor copy = RandomCopy(random);
    for (int change = 0; change < 2; ++change) {
      const uint64_t word = kEdges[random() % std::size(kEdges)];
      std::memcpy(reinterpret_cast<uint8_t*>(&copy) + random() % (sizeof copy / 8) * 8, &word, 8);
    }
    try {
      const int64_t bytes = PlanCopy(copy, kSizes).bytes();
      const RowMemory check{nullptr, 0, [&](uint64_t address, uint8_t*, uint64_t row_bytes) {
                              const uint64_t base = WindowAt(address)->base;
                              EXPECT_LE(address - base + row_bytes, kSize) << "trial " << trial;
                            }};
      Bytes stream(bytes);
      GatherRows(copy, {0, bytes}, check, stream.data());
      ScatterRows(copy, {0, bytes}, stream.data(), check);
      ++passed;
    } catch (const std::runtime_error&) {
      ++refused;
    }
  }
  EXPECT_GT(passed, 500);
  EXPECT_GT(refused, 500);
}

std::string FaultOf(const DmaDescriptor& copy) {
  try {
    PlanCopy(copy, kSizes);
  } catch (const std::runtime_error& fault) {
    return fault.what();
  }
  return "none";
}

TEST(CopyPlan, NamesTheEndAndTheRangeThatAreWrong) {
  EXPECT_EQ(FaultOf({kHbmBase, kVmemBase + kSize - 4, 4}), "none");
  EXPECT_EQ(
      FaultOf({kHbmBase, kVmemBase + kSize - 4, 5}),
      "bad copy: its destination, 0x40003ffc to 0x40004000, is out of range of VMEM (0x40000000 to "
      "0x40003fff)");
  EXPECT_THAT(FaultOf({kCmemBase, kVmemBase, 4}), HasSubstr("CMEM, which this chip does not have"));
  EXPECT_THAT(FaultOf({~0ULL, kVmemBase, 4}), HasSubstr("source 0xffffffffffffffff"));

  DmaDescriptor copy{kHbmBase, kVmemBase, 4};
  copy.rank = 5;
  EXPECT_THAT(FaultOf(copy), HasSubstr("rank is 5"));
  copy.rank = 1;
  copy.count[0] = 2;
  copy.source_stride[0] = -4;
  EXPECT_THAT(FaultOf(copy), HasSubstr("source, 0xfffffffffc to"));
}

TEST(CopyPlan, PaddingMayLieOutsideTheSource) {
  DmaDescriptor copy{kHbmBase - 16, kVmemBase, 16};
  copy.rank = 1;
  copy.count[0] = 4;
  copy.pad_before[0] = 1;
  copy.source_stride[0] = copy.destination_stride[0] = 16;
  const CopyPlan plan = PlanCopy(copy, kSizes);
  EXPECT_EQ(plan.source.bytes.offset, 0);
  EXPECT_EQ(plan.source.bytes.bytes(), 48);
  EXPECT_EQ(plan.bytes(), 64);
}

}  // namespace
}  // namespace tpuvp
