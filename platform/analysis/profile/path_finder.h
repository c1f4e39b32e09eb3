#pragma once

#include <deque>
#include <map>
#include <tuple>
#include <vector>

#include "models/arch/chip/chip_config.h"
#include "models/kernel/observer.h"
#include "models/memory/memory_ports.h"
#include "platform/analysis/profile/path.h"

namespace tpuvp {

// Finds the critical path as the run goes. Each event takes over the path of the last thing that
// it had to wait for, so only the paths that may yet prove critical are held.
class PathFinder final : public Observer {
 public:
  PathFinder(const ChipConfig& chip, int chip_count);

  // For a run that ended at `end`, which is where the last step ends.
  std::vector<PathStep> CriticalPath(Cycle end) const;

  void OnIssue(const Entry& entry) override;
  void OnStart(const Entry& entry, Cycle cycle) override;
  void OnEnd(const Entry& entry, Cycle cycle) override;
  void OnSignalLanded(Peer core, const SyncRequest& signal, Cycle cycle) override;
  void OnWaitGranted(const SyncRequest& wait, Cycle cycle) override;
  void OnCoreStalled(Peer core, Cycle cycle) override;
  void OnCoreResumed(Peer core, StallReason reason, Cycle cycle) override;

 private:
  // An entry, and the path to its issue, its start or its end, whichever came last.
  struct Slot {
    uint64_t sequence;
    Path path;
    bool ended = false;
  };
  struct Queue {
    std::deque<Slot> slots;
    size_t started = 0;  // Of those slots.
    uint64_t issued = 0;
    // To the freeing of each slot that the scalar core has not used again.
    std::deque<Path> credits;
    Path front;    // To when the next entry became first in line.
    Path retired;  // To when all before the first slot had ended.

    // Of the last command to start, and the last to end.
    Path command_start;
    PathStep command_step;
    Path command_end;
    Cause copy_cause = Cause::kHbmCopy;
    Cycle ports_free_cycle = 0;
  };
  struct Core {
    Path scalar;
    uint64_t region = 0;
    Cycle stall_cycle = 0;
    bool found_queue_full = false;
    std::map<QueueId, Queue> queues;
    std::map<SemaphoreId, Path> last_signals;
    SemaphoreId last_signalled = kNoSemaphore;
  };
  struct SentSignal {
    Path path;
    uint64_t region;
  };
  using SignalKey = std::tuple<Peer, uint64_t, SyncRequest::Kind>;

  Core& CoreAt(Peer peer) { return cores_[peer - 1]; }
  bool OnOtherChip(Peer core, Peer other) const;
  Cause CauseOf(const Command& command) const;

  Path PathToStart(const Queue& queue, const Entry& entry, const Path& issue, Cycle cycle) const;
  Path PathToMatmulEnd(const Queue& queue, const Command& matmul, const Path& start) const;
  Path PathToCopyEnd(Queue& queue, const Command& copy, const Path& start) const;
  void EndCommand(Queue& queue, const Command& command, Path& path);
  void Send(const Entry& origin, SyncRequest::Kind kind, const Path& path);

  const ChipConfig& chip_;
  MemoryPorts ports_;
  std::vector<Core> cores_;
  std::map<SignalKey, SentSignal> signals_on_their_way_;
};

}  // namespace tpuvp
