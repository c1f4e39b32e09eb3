#pragma once

#include <cstdint>
#include <vector>

#include "models/kernel/counters.h"

namespace tpuvp {

struct Command;

// Charges each cycle of one core to the region of its oldest command that has not ended, or if
// there is none, to that of its next. So regions that overlap or recur still share out the time
// exactly.
class RegionLedger {
 public:
  // In the order of issue.
  void Open(const Command& command);
  // In any order.
  void Close(const Command& command, RegionTable& regions);

 private:
  // Successive commands of one region.
  struct Run {
    uint64_t region;
    uint64_t first_sequence;
    int64_t open_commands = 0;
    Cycle last_end = 0;
  };

  // From the oldest with a command that has not ended.
  std::vector<Run> runs_;
  Cycle charged_until_ = kNever;
};

}  // namespace tpuvp
