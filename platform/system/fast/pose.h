#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "models/scalar/fast/fast_core.h"

namespace tpuvp {

class Core;

// How a core stands at the end of a cycle: enough to tell whether it later stands so again.
struct CorePose {
  // Of a queue with entries, and of the oldest of them.
  struct Queue {
    QueueId id = 0;
    size_t depth = 0;
    uint64_t sequence = 0;
    EntryKind kind{};
    SemaphoreId semaphore = kNoSemaphore;
    Cycle cycles_since_issue = 0;
    Cycle cycles_since_start = 0;
  };

  CorePose(const Core& core, Cycle now);

  CorePosition position;
  Cycle cycles_ahead = 0;  // Of the scalar core.
  std::vector<Queue> queues;
  std::map<SemaphoreId, uint64_t> semaphores;
};

// What a core does in each period.
struct CoreStride {
  CorePeriod period;
  // Of the semaphores that only count, and that nothing waits for yet.
  std::map<SemaphoreId, uint64_t> gains;
};

// Nothing, unless the core has settled: no queue has gained on another between the two poses.
std::optional<CoreStride> StrideBetween(const CorePose& before, const CorePose& after, Cycle cycles,
                                        const FastCore& core);

}  // namespace tpuvp
