#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "models/arch/program/program_image.h"
#include "models/kernel/context.h"

namespace tpuvp {

class Core;

// What holds up the queues of some cores.
struct Waits {
  using Queue = std::pair<Peer, QueueId>;

  // A queue that cannot go on.
  struct Waiter {
    uint64_t pc = 0;
    std::string text;
    // The queue that it waits for, unless one has a signal to `semaphore` in line.
    std::optional<Queue> blocker;
    std::optional<SemaphoreId> semaphore;
  };
  // An entry in line.
  struct Signaller {
    Queue queue;
    uint64_t pc = 0;
  };

  std::map<Queue, Waiter> waiters;
  std::map<std::pair<Peer, SemaphoreId>, Signaller> signallers;

  void Append(Waits later_cores) {
    waiters.merge(later_cores.waiters);
    signallers.merge(later_cores.signallers);
  }
};

Waits WaitsOf(const std::vector<const Core*>& cores);

// Says who waits for what, once nothing can move. `waits` are those of all cores, of which at least
// one has not exited.
Failure ExplainDeadlock(Waits waits, const RunContext& run, const ProgramImage& program, Cycle now);

}  // namespace tpuvp
