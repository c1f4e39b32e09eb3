#pragma once

#include <cstdint>
#include <optional>

#include "models/kernel/entry.h"

namespace tpuvp {

// A stretch in which something held a queue or a scalar core back.
struct Stall {
  enum class Kind : uint8_t {
    kWait,
    // Of a scalar core only.
    kQueueFull,
    kAsleep,
    kDraining,
  };
  struct Signal {
    EntryId origin;
    uint32_t pc = 0;
    Cycle sent_cycle = 0;
    Cycle landed_cycle = 0;
  };

  Kind kind = Kind::kWait;
  Peer core = 0;
  QueueId queue = 0;
  uint64_t pc = 0;
  uint64_t region = 0;
  // What it waited for.
  SemaphoreId semaphore = kNoSemaphore;
  uint32_t count = 0;
  QueueId full_queue = 0;

  Cycle start_cycle = 0;
  // From here on no earlier command of the queue ran, so the report counts it as stalled.
  Cycle stalled_cycle = 0;
  Cycle end_cycle = 0;

  StallReason reason = StallReason::kUnfinished;
  bool outlasts_run = false;
  // Of a wait that passed: the last signal to reach its semaphore before then.
  std::optional<Signal> signal;
};

}  // namespace tpuvp
