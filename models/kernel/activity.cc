#include "models/kernel/activity.h"

#include <algorithm>
#include <numeric>

namespace tpuvp {

ActivityMeter::ActivityMeter(TraceScope scope) {
  if (scope) probe_ = scope.State("state", {"idle", "busy", "stalled"});
}

void ActivityMeter::Restart() {
  const StateProbe probe = probe_;
  *this = ActivityMeter(TraceScope());
  probe_ = probe;
}

void ActivityMeter::Read(Cycle end, QueueCounters& counters) const {
  ActivityMeter closed = *this;
  closed.Blame(StallReason::kUnfinished, std::max(end, since_));
  counters.busy_cycles = closed.busy_cycles_;
  counters.idle_cycles = closed.idle_cycles_;
  counters.stall_cycles = closed.stall_cycles_;
  counters.stalled_cycles =
      std::accumulate(closed.stall_cycles_.begin(), closed.stall_cycles_.end(), Cycle{0});
}

}  // namespace tpuvp
