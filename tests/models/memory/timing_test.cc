#include <gtest/gtest.h>

#include <vector>

#include "models/memory/bandwidth_shares.h"
#include "models/memory/memory_timing.h"

namespace tpuvp {
namespace {

// At 1 GHz: 1,000 bytes a cycle on 40 channels, which together open 5 rows a cycle.
HbmConfig IdealHbm() {
  HbmConfig hbm;
  hbm.bandwidth_gb_s = 1000;
  hbm.channel_gb_s = 25;
  hbm.burst_bytes = 32;
  hbm.row_bytes = 1024;
  hbm.row_miss_ns = 8;
  hbm.refresh_interval_ns = 4000;
  hbm.read_efficiency = hbm.write_efficiency = 1;
  return hbm;
}

double ReadCycles(const StridedBytes& bytes, const HbmConfig& hbm = IdealHbm()) {
  return MemoryTiming::Dram(hbm, 1000).BusyCycles(MemoryAccess::kRead, bytes.Joined());
}

TEST(HbmTiming, RefreshAndEfficiencyComeOffThePinRate) {
  HbmConfig hbm = IdealHbm();
  EXPECT_DOUBLE_EQ(ReadCycles({0, 32000}, hbm), 32);
  hbm.refresh_ns = 800;
  EXPECT_DOUBLE_EQ(ReadCycles({0, 32000}, hbm), 40);
  hbm.read_efficiency = 0.5;
  EXPECT_DOUBLE_EQ(ReadCycles({0, 32000}, hbm), 80);
}

TEST(HbmTiming, TilesOfAWideMatrixRunAtTheFullRate) {
  EXPECT_DOUBLE_EQ(ReadCycles({0, 256, 1, {1000}, {8192}}), 256);
  EXPECT_DOUBLE_EQ(ReadCycles({8192000, 256, 1, {1000}, {-8192}}), 256);
}

TEST(HbmTiming, AccessesMoveWholeBursts) {
  EXPECT_DOUBLE_EQ(ReadCycles({0, 4, 1, {1000}, {32}}), 32);
  EXPECT_DOUBLE_EQ(ReadCycles({16, 256, 1, {1000}, {8192}}), 288);
  // Every other row starts in the middle of a burst, and takes 9 in place of 8.
  EXPECT_DOUBLE_EQ(ReadCycles({0, 256, 1, {1000}, {8208}}), 272);
  EXPECT_DOUBLE_EQ(ReadCycles({0, 4, 1, {8000}, {4}}), 32);
}

TEST(HbmTiming, ShortRowsFarApartWaitForRowsToOpen) {
  EXPECT_DOUBLE_EQ(ReadCycles({0, 32, 1, {1000}, {4096}}), 200);
  // Walking down columns finds 8 rows still open, but not 1,000.
  EXPECT_DOUBLE_EQ(ReadCycles({0, 32, 2, {8, 32}, {4096, 32}}), 8 * 32 * 0.032);
  EXPECT_DOUBLE_EQ(ReadCycles({0, 32, 2, {1000, 32}, {4096, 32}}), 32 * 200);
}

PortDemands Needs(std::initializer_list<PortDemands::Demand> list) {
  PortDemands demands;
  for (const auto& demand : list) demands.Add(demand.port, demand.cycles);
  return demands;
}

// The cycle that each rank ends in.
std::vector<uint64_t> RunOut(BandwidthShares& shares, size_t count) {
  std::vector<uint64_t> ends(count);
  while (!shares.empty()) {
    const uint64_t cycle = shares.NextEndCycle();
    std::vector<uint64_t> ranks;
    shares.RemoveEnded(cycle, ranks);
    for (const uint64_t rank : ranks) ends.at(rank) = cycle;
  }
  return ends;
}

TEST(BandwidthShares, APortIsSharedEquallyAndFreedAtOnce) {
  BandwidthShares shares;
  shares.Add(0, 0, Needs({{0, 100}}));
  shares.Add(40, 1, Needs({{0, 10}}));
  shares.Add(40, 2, Needs({{0, 30}}));
  shares.Add(40, 3, Needs({{1, 7}}));
  // Thirds until 70, halves until 110, and then the first has 30 left.
  EXPECT_EQ(RunOut(shares, 4), (std::vector<uint64_t>{140, 70, 110, 47}));
}

TEST(BandwidthShares, WhatOneTransferCannotUseGoesToTheOthers) {
  BandwidthShares shares;
  shares.Add(0, 0, Needs({{0, 300}}));
  shares.Add(0, 1, Needs({{0, 100}, {1, 100}}));
  for (uint64_t rank = 2; rank < 5; ++rank) shares.Add(0, rank, Needs({{1, 100}}));
  // Port 1 holds the second to a quarter, which leaves the first three quarters of port 0.
  EXPECT_DOUBLE_EQ(shares.Load(0), 1);
  EXPECT_EQ(RunOut(shares, 5), std::vector<uint64_t>(5, 400));
}

}  // namespace
}  // namespace tpuvp
