#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "models/arch/chip/chip_config.h"
#include "models/kernel/context.h"
#include "models/kernel/messages.h"
#include "platform/analysis/checks/signal_history.h"

namespace tpuvp {

// Follows what each queue is sure to know, however long anything takes. Knowledge passes from the
// scalar core to the entries that it issues, along a queue, and from signals to waits.
class HappensBefore {
 public:
  // A signal has started that could have satisfied an earlier wait instead of `relied_on`.
  using RivalHandler = std::function<void(const SentSignal& rival, const TakenSignal& relied_on)>;

  HappensBefore(const ChipConfig& chip, const RunContext& run, RivalHandler on_rival);

  // Pallas kernels rely on a copy to another chip landing after those that had left before it. The
  // network does not promise that, so Overtaken tells of a wait that it has misled.
  void AssumeArrivalsInOrder() { arrivals_in_order_ = true; }
  void Land(Peer core, const SyncRequest& signal);
  // A copy that this wait is taken to have waited for, but that has yet to land; or null.
  const Operation* Overtaken(const SyncRequest& wait);

  // These two give a command's operation, and null for a wait or a signal.
  std::shared_ptr<Operation> Issue(const Entry& entry);
  std::shared_ptr<Operation> Start(const Entry& entry, Cycle cycle);
  void RingDoorbell(Peer core, const SyncRequest& signal, Cycle cycle);
  // Gives another queue's earlier wait on the semaphore, if nothing orders the two.
  std::optional<SyncRequest> Grant(const SyncRequest& wait, Cycle cycle);
  // The scalar core has found the request's count on a semaphore, and left it there.
  void Read(const SyncRequest& read, Cycle cycle);

  // A scalar core comes to know all that the queues of `exited` have done.
  void LearnOfExit(Peer core, Peer exited);

  // What the entry that started last knows.
  const VectorClock& ClockOf(Peer core, QueueId queue) { return QueueOf(core, queue).clock; }

 private:
  struct Issued {
    VectorClock scalar_clock;
    std::shared_ptr<Operation> operation;
  };
  struct Queue {
    VectorClock clock;
    // The scalar core's clock as last joined.
    VectorClock scalar_clock;
    std::deque<Issued> issued;
    // For the next signal, if a command has started since the last.
    std::shared_ptr<ClosingSignal> closing;
    std::optional<Epoch> last_command;
  };
  struct Semaphore {
    SignalHistory signals;
    std::optional<SyncRequest> last_wait;
    // Those that keep their order.
    std::vector<std::shared_ptr<Operation>> arriving;
  };
  struct Core {
    std::array<std::unique_ptr<Queue>, kQueueIdLimit> queues;
    std::map<SemaphoreId, Semaphore> semaphores;
  };

  Queue& QueueOf(Peer core, QueueId queue);
  // A DMA queue is two threads, since its waits pass in one order and its signals leave in another.
  Epoch StartOf(const EntryId& entry) const;
  Epoch EndOf(const EntryId& entry) const;
  void Send(Peer peer, SemaphoreId semaphore, const SentSignal& signal);

  const RunContext& run_;
  RivalHandler on_rival_;
  bool arrivals_in_order_ = false;
  // The DMA queues come last, and their second threads after them.
  std::array<uint8_t, kQueueIdLimit> thread_of_queue_{};
  uint32_t dma_queues_;
  uint32_t threads_per_core_;
  // The host's is the last.
  uint32_t threads_;
  std::vector<Core> cores_;
  VectorClock host_clock_;
};

}  // namespace tpuvp
