#include "models/kernel/region_ledger.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "models/kernel/context.h"

namespace tpuvp {
namespace {

constexpr uint64_t kAllReduce = 9;

struct Ran {
  uint64_t region;
  Peer core;
  QueueId queue;
  Cycle start;
  Cycle end;
};

// All were issued in the first cycle. Each cycle's calls come in both orders, to the same effect.
RegionTable Charged(const std::vector<Ran>& commands) {
  std::multimap<Cycle, const Ran*> events;
  for (const Ran& ran : commands) events.insert({{ran.start, &ran}, {ran.end, &ran}});
  RegionTable tables[2];
  for (const bool backwards : {false, true}) {
    std::vector<std::pair<Cycle, const Ran*>> order(events.begin(), events.end());
    if (backwards) std::reverse(order.begin(), order.end());
    std::stable_sort(order.begin(), order.end(),
                     [](const auto& a, const auto& b) { return a.first < b.first; });
    RunContext run(/*clock_mhz=*/1000);
    run.cores_per_chip = 2;
    run.collective_regions = {kAllReduce};
    for (const auto& [cycle, ran] : order) {
      Command command{};
      command.id = {0, ran->core, ran->queue};
      command.kind = kVectorCommand.kind;
      command.issue_cycle = 1;
      command.region = ran->region;
      RegionLedger& ledger = run.LedgerOf(0);
      cycle == ran->start ? ledger.Start(command, cycle) : ledger.End(command, cycle);
    }
    tables[backwards] = run.RegionsSoFar();
  }
  for (const auto& [id, region] : tables[0]) EXPECT_EQ(region.own_cycles, tables[1][id].own_cycles);
  return tables[0];
}

TEST(RegionLedger, WorkBesideTheLongestChainCostsNothing) {
  // Region 2 loads early, and region 3 hides behind it.
  RegionTable regions = Charged({{1, 1, kFirstMxuQueue, 10, 110},
                                 {2, 1, kFirstDmaQueue, 10, 40},
                                 {2, 1, kFirstMxuQueue, 112, 150},
                                 {3, 1, kVectorQueue, 112, 120}});
  EXPECT_EQ(regions[1].own_cycles, 100);
  EXPECT_EQ(regions[2].own_cycles, 40);
  EXPECT_EQ(regions[2].active_cycles, 30 + 38);
  EXPECT_EQ(regions[3].own_cycles, 0);
}

TEST(RegionLedger, IssuingACommandThatStartsLateCostsItsOwnRegion) {
  RunContext run(/*clock_mhz=*/1000);
  RegionLedger& ledger = run.LedgerOf(0);
  const auto issued = [&ledger](uint64_t region, QueueId queue, Cycle cycle) {
    Command command{};
    command.id = {0, 1, queue};
    command.kind = kVectorCommand.kind;
    command.issue_cycle = cycle;
    command.region = region;
    ledger.Issue(command);
    return command;
  };
  const Command first = issued(1, kFirstMxuQueue, 9);
  const Command held_back = issued(2, kVectorQueue, 500);
  const Command last = issued(3, kFirstMxuQueue, 600);
  ledger.Start(first, 10);
  ledger.End(first, 20);
  ledger.Start(last, 601);
  ledger.Start(held_back, 610);
  ledger.End(held_back, 620);
  ledger.End(last, 700);
  RegionTable regions = run.RegionsSoFar();
  EXPECT_EQ(regions[2].own_cycles, 500 - 10);
  EXPECT_EQ(regions[3].own_cycles, 700 - 500);
}

TEST(RegionLedger, BothCoresWaitForACollectiveAtItsCost) {
  RegionTable regions = Charged({{1, 1, kFirstMxuQueue, 10, 110},
                                 {1, 2, kFirstMxuQueue, 10, 110},
                                 {kAllReduce, 1, kFirstDmaQueue, 113, 200},
                                 {2, 1, kVectorQueue, 203, 210},
                                 {2, 2, kVectorQueue, 203, 210}});
  EXPECT_EQ(regions[1].own_cycles, 100);
  EXPECT_EQ(regions[kAllReduce].own_cycles, 90);
  EXPECT_EQ(regions[kAllReduce].active_cycles, 90);
  EXPECT_EQ(regions[2].own_cycles, 10);
}

TEST(RegionLedger, ACollectiveCostsOnlyWhatNoOtherCommandHides) {
  RegionTable regions =
      Charged({{1, 2, kFirstMxuQueue, 10, 110}, {kAllReduce, 1, kFirstDmaQueue, 50, 135}});
  EXPECT_EQ(regions[1].own_cycles, 100);
  EXPECT_EQ(regions[kAllReduce].own_cycles, 25);
  EXPECT_EQ(regions[kAllReduce].active_cycles, 85);
}

}  // namespace
}  // namespace tpuvp
