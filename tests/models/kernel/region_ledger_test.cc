#include "models/kernel/region_ledger.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "models/kernel/entry.h"

namespace tpuvp {
namespace {

TEST(RegionLedger, SharesOutTimeWhateverTheOrderOfEnds) {
  // Region 2 starts a load early, region 3 hides behind it, and region 1 comes round again.
  constexpr std::pair<uint64_t, Cycle> kRegionAndEnd[] = {
      {1, 110}, {2, 40}, {2, 150}, {3, 120}, {1, 175}};
  std::vector<Command> commands;
  for (const auto& [region, end] : kRegionAndEnd) {
    Command& command = commands.emplace_back();
    command.id.sequence = commands.size();
    command.issue_cycle = 9 + commands.size();
    command.region = region;
    command.end_cycle = end;
  }
  std::vector<int> order = {0, 1, 2, 3, 4};
  do {
    RegionLedger ledger;
    RegionTable regions;
    for (const Command& command : commands) ledger.Open(command);
    for (const int i : order) ledger.Close(commands[i], regions);
    EXPECT_EQ(regions[1].own_cycles, 100 + 25);
    EXPECT_EQ(regions[2].own_cycles, 40);
    EXPECT_EQ(regions[3].own_cycles, 0);
  } while (std::next_permutation(order.begin(), order.end()));
}

}  // namespace
}  // namespace tpuvp
