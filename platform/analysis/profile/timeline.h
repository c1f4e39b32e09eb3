#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "models/kernel/observer.h"

namespace tpuvp {

struct Interval {
  Cycle start = 0;
  Cycle end = 0;
};

// One row of a timeline. Rows sort in the order in which they are shown.
struct Row {
  enum class Kind : uint8_t { kOperations, kQueue, kLink };

  int chip = 0;
  int core = 0;  // For a link, one more than the last. For the chip's operations, 0.
  Kind kind = Kind::kQueue;
  int index = 0;  // The QueueId or the Direction.

  // "operations", "mxu1", "link x_plus".
  std::string Name() const;
  bool operator<(const Row& other) const {
    return std::tie(chip, core, kind, index) <
           std::tie(other.chip, other.core, other.kind, other.index);
  }
};

// Something that draws a timeline. The intervals of a row come in the order of their ends.
class TimelineView {
 public:
  virtual ~TimelineView() = default;

  // A row's busy intervals do not overlap. On a row of operations, each is a region's own time.
  virtual void Busy(const Row& row, Interval interval, uint64_t region) = 0;
  virtual void Ran(const Row& /*row*/, const Command& /*command*/) {}
  virtual void Stalled(const Row& /*row*/, Interval /*interval*/, StallReason /*reason*/) {}
  // A signal has let a wait pass that was holding its queue up.
  virtual void Released(const Row& /*signaller*/, Cycle /*signal_cycle*/, const Row& /*waiter*/,
                        Cycle /*pass_cycle*/, SemaphoreId /*semaphore*/) {}
};

// Turns what happens on some of the chips into rows, for any number of views.
class Timeline final : public Observer {
 public:
  Timeline(const std::vector<int>& chips, int chip_count, int cores_per_chip);

  void Add(TimelineView& view) { views_.push_back(&view); }
  void DrawBusy(const Row& row, Interval interval, uint64_t region = 0);
  // Closes what is still open.
  void Finish(Cycle end);

  void OnStart(const Entry& entry, Cycle cycle) override;
  void OnEnd(const Entry& entry, Cycle cycle) override;
  void OnSignalLanded(Peer core, const SyncRequest& signal, Cycle cycle) override;
  void OnWaitGranted(const SyncRequest& wait, Cycle cycle) override;
  void OnCoreStalled(Peer core, Cycle cycle) override;
  void OnCoreResumed(Peer core, StallReason reason, Cycle cycle) override;
  void OnLinkBusy(int chip, int direction, uint32_t bytes, Cycle start, Cycle end) override;

 private:
  struct Landing {
    EntryId origin;
    SemaphoreId semaphore = kNoSemaphore;
    Cycle sent_cycle = 0;
    Cycle cycle = 0;
  };
  struct Queue {
    int running = 0;  // Commands, or 1 for a scalar core that is not stalled.
    bool waiting = false;
    Cycle since = 0;  // Up to where it has been drawn.
    uint64_t region = 0;
    Landing release;  // The last signal before its wait passed.
  };
  struct Core {
    std::map<QueueId, Queue> queues;
    std::map<SemaphoreId, Landing> landings;
  };

  // Null if it is not shown.
  Core* CoreAt(Peer peer);
  Row RowOf(Peer core, Row::Kind kind, int index = 0) const;
  Row RowOf(const EntryId& id) const { return RowOf(id.core, Row::Kind::kQueue, id.queue); }
  StallReason ReasonOf(Peer waiter, const EntryId& signal) const;

  // Draws what the queue has been doing up to this cycle.
  void Advance(const Row& row, Queue& queue, Cycle cycle, StallReason reason);
  void DrawRelease(const Row& row, const Queue& queue, Cycle cycle);
  void PassWait(const Entry& wait, Queue& queue, Cycle cycle);

  int cores_per_chip_;
  std::vector<bool> shown_;  // By chip.
  std::vector<TimelineView*> views_;
  std::map<Peer, Core> cores_;
  std::map<Row, Interval> links_;
  // When each signal for a shown core was sent, by its sender and sequence.
  std::map<std::pair<Peer, uint64_t>, Cycle> sent_cycles_;
};

}  // namespace tpuvp
