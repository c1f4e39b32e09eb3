#pragma once

#include <cstdint>

#include "models/arch/isa/queues.h"
#include "models/kernel/cycle.h"

namespace tpuvp {

// A signal that a core sent to kHostPeer.
struct HostSignal {
  Cycle cycle = 0;
  int chip = 0;
  int core = 0;
  SemaphoreId semaphore = kNoSemaphore;
  uint32_t count = 0;
};

}  // namespace tpuvp
