#include "models/kernel/region_ledger.h"

#include <algorithm>

#include "models/kernel/entry.h"

namespace tpuvp {

void RegionLedger::Open(const Command& command) {
  if (charged_until_ == kNever) charged_until_ = command.issue_cycle;
  if (runs_.empty() || runs_.back().region != command.region) {
    runs_.push_back({command.region, command.id.sequence});
  }
  ++runs_.back().open_commands;
}

void RegionLedger::Close(const Command& command, RegionTable& regions) {
  const auto later = std::upper_bound(
      runs_.begin() + 1, runs_.end(), command.id.sequence,
      [](uint64_t sequence, const Run& run) { return sequence < run.first_sequence; });
  Run& run = *std::prev(later);
  --run.open_commands;
  run.last_end = std::max(run.last_end, command.end_cycle);

  auto oldest = runs_.begin();
  for (; oldest != runs_.end() && oldest->open_commands == 0; ++oldest) {
    if (oldest->last_end <= charged_until_) continue;
    regions[oldest->region].own_cycles += oldest->last_end - charged_until_;
    charged_until_ = oldest->last_end;
  }
  runs_.erase(runs_.begin(), oldest);
}

}  // namespace tpuvp
