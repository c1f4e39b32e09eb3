#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "models/kernel/observer.h"
#include "platform/analysis/stalls/stall_finder.h"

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
  // `command` is the one that ends with the interval, if any.
  virtual void Busy(const Row& row, Interval interval, uint64_t region, const Command* command) = 0;
  virtual void Ran(const Row& /*row*/, const Command& /*command*/) {}
  virtual void Stalled(const Row& /*row*/, Interval /*interval*/, const Stall& /*stall*/) {}
  // A signal has let a wait pass that was holding its queue up.
  virtual void Released(const Row& /*signaller*/, const Row& /*waiter*/, const Stall& /*wait*/) {}
};

// Turns what happens on some of the chips into rows, for any number of views.
class Timeline final : public Observer {
 public:
  Timeline(const std::vector<int>& chips, int chip_count, int cores_per_chip);

  void Attach(std::vector<Observer*>& observers);
  void Add(TimelineView& view) { views_.push_back(&view); }
  void DrawBusy(const Row& row, Interval interval, uint64_t region = 0,
                const Command* command = nullptr);
  // Closes what is still open.
  void Finish(Cycle end);

  void OnStart(const Entry& entry, Cycle cycle) override;
  void OnEnd(const Entry& entry, Cycle cycle) override;
  void OnCoreStalled(Peer core, Cycle cycle) override;
  void OnCoreResumed(Peer core, StallReason reason, Cycle cycle) override;
  void OnLinkBusy(int chip, int direction, uint32_t bytes, Cycle start, Cycle end) override;

 private:
  struct Queue {
    int running = 0;  // Commands, or 1 for a scalar core that is not stalled.
    Cycle since = 0;  // Up to where it has been drawn.
    uint64_t region = 0;
  };
  struct Core {
    std::map<QueueId, Queue> queues;
  };

  // Null if it is not shown.
  Core* CoreAt(Peer peer);
  Row RowOf(Peer core, Row::Kind kind, int index = 0) const;
  Row RowOf(const EntryId& id) const { return RowOf(id.core, Row::Kind::kQueue, id.queue); }

  // Draws what the queue has been running up to this cycle.
  void Advance(const Row& row, Queue& queue, Cycle cycle, const Command* ended = nullptr);
  void DrawStall(const Stall& stall);

  int cores_per_chip_;
  std::vector<bool> shown_;  // By chip.
  std::vector<TimelineView*> views_;
  std::map<Peer, Core> cores_;
  std::map<Row, Interval> links_;
  StallFinder stalls_;
};

}  // namespace tpuvp
