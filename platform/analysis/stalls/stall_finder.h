#pragma once

#include <functional>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "models/kernel/observer.h"
#include "platform/analysis/stalls/stall.h"

namespace tpuvp {

// Finds the stalls of some chips and their causes, for waveforms and timelines alike.
class StallFinder final : public Observer {
 public:
  // It gets each stall once that has ended, and those of one queue in order.
  using Listener = std::function<void(const Stall&)>;

  StallFinder(const std::vector<int>& chips, int cores_per_chip, Listener listener);

  bool Follows(Peer core) const { return cores_.count(core) != 0; }
  // Ends those that are still open.
  void Finish(Cycle end);

  void OnStart(const Entry& entry, Cycle cycle) override;
  void OnEnd(const Entry& entry, Cycle cycle) override;
  void OnSignalLanded(Peer core, const SyncRequest& signal, Cycle cycle) override;
  void OnWaitGranted(const SyncRequest& wait, Cycle cycle) override;
  void OnCoreHeld(Peer core, uint64_t pc, std::optional<QueueId> full_queue) override;
  void OnCoreStalled(Peer core, Cycle cycle) override;
  void OnCoreResumed(Peer core, StallReason reason, Cycle cycle) override;

 private:
  struct Queue {
    int running_commands = 0;
    std::optional<Stall> stall;
  };
  struct Core {
    std::map<QueueId, Queue> queues;
    std::map<SemaphoreId, Stall::Signal> last_signals;
  };

  // Null if it is not followed.
  Core* CoreAt(Peer peer);
  void NoteSending(const Entry& entry, Cycle cycle);
  StallReason ReasonOf(const Stall& wait) const;
  void End(Queue& queue, StallReason reason, Cycle cycle);
  void EndAll(Core& core, Cycle cycle);

  int cores_per_chip_;
  Listener listener_;
  std::map<Peer, Core> cores_;
  // When each signal on its way to another core was sent, by its sender and sequence.
  std::map<std::pair<Peer, uint64_t>, Cycle> sent_cycles_;
};

}  // namespace tpuvp
