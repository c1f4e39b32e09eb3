#pragma once

#include <cstdint>
#include <vector>

#include "models/arch/isa/queues.h"
#include "models/kernel/cycle.h"

// What a host and a chip tell each other. It is plain data, so it can cross processes.

namespace tpuvp {

// A signal that a core sent to kHostPeer, or the end of a HostTransfer.
struct HostSignal {
  // The last two may be given before their cycle, and have no core or semaphore.
  enum class Kind : uint8_t { kFromCore, kReachedChip, kReachedHost };

  Cycle cycle = 0;
  int chip = 0;
  int core = 0;
  SemaphoreId semaphore = kNoSemaphore;
  uint32_t count = 0;
  Kind kind = Kind::kFromCore;
};

// Time on a chip's link and memories, for tensors whose values the host moves by itself.
struct HostTransfer {
  struct Part {
    uint64_t address = 0;
    uint64_t bytes = 0;
  };

  Cycle ready = 0;
  int chip = 0;
  bool to_host = false;
  std::vector<Part> parts;
  // Gets 1 on every core when the last part has arrived.
  SemaphoreId doorbell = kNoSemaphore;
};

}  // namespace tpuvp
