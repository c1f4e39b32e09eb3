#include "platform/system/outcome.h"

#include <algorithm>

namespace tpuvp {
namespace {

void Add(const RegionCounters& more, RegionCounters& sum) {
  sum.first_cycle = std::min(sum.first_cycle, more.first_cycle);
  sum.last_cycle = std::max(sum.last_cycle, more.last_cycle);
  sum.own_cycles += more.own_cycles;
  sum.active_cycles += more.active_cycles;
  for (size_t unit = 0; unit < sum.busy_cycles.size(); ++unit) {
    sum.busy_cycles[unit] += more.busy_cycles[unit];
  }
  sum.commands += more.commands;
  sum.work += more.work;
  sum.vmem_bytes += more.vmem_bytes;
}

}  // namespace

void Outcome::Append(const Outcome& later_chips) {
  chips.insert(chips.end(), later_chips.chips.begin(), later_chips.chips.end());
  for (const auto& [id, region] : later_chips.regions) Add(region, regions[id]);
  for (const auto& [key, tally] : later_chips.faults) faults[key] += tally;
  power += later_chips.power;
  assumed_indices = assumed_indices || later_chips.assumed_indices;
}

}  // namespace tpuvp
