#pragma once

#include <memory>
#include <optional>

#include "models/kernel/entry.h"
#include "platform/analysis/checks/byte_overlap.h"
#include "platform/analysis/checks/vector_clock.h"

namespace tpuvp {

// One of the two accesses of a race.
struct RaceSide {
  EntryId id;
  uint32_t pc = 0;
  Cycle cycle = 0;
  bool is_write = false;
  ByteSet bytes;
};

// Two accesses that only one wait orders.
struct Reliance {
  RaceSide earlier;
  RaceSide later;
  std::optional<ByteRange> overlap;
  Peer owner = 0;  // Of the memory.
};

// The wait that a signal was needed for.
struct Witness {
  Epoch wait;
  // The first, in case another signal turns out to have been able to satisfy the wait.
  std::unique_ptr<Reliance> reliance;
};

// The first signal of a queue after some of its commands.
struct ClosingSignal {
  // Whether the clock has heard of this signal, but of no later one of the queue.
  bool IsLatestIn(const VectorClock& clock) const {
    return clock.PositionOf(epoch.thread) == epoch.position;
  }
  // Clocks cannot forget, so a signal that a wait turned out not to need is marked instead.
  bool Misleads(const VectorClock& clock) const {
    return disputed && IsLatestIn(clock) && !clock.Covers(witness.wait);
  }

  Epoch epoch;
  Witness witness;
  bool disputed = false;
};

// What the checks remember of a command.
//
// Copies end in any order, so each would need a thread of its own in every clock. Instead a copy
// notes the waits that its signals were needed for: whoever knows of such a wait knows of its end.
struct Operation {
  EntryId id;
  uint32_t pc = 0;
  Cycle cycle = 0;  // Of its start, or until then of its issue.
  // Where its queue's later signals stand, or beyond.
  Epoch end;
  std::shared_ptr<ClosingSignal> closing;  // From its start.
  Witness done;
  Witness arrival;
  bool leaves_chip = false;
  // How many of the pointers to this only record that a wait took one of its signals.
  int8_t takes = 0;

  bool QueueSaysEnded(const VectorClock& clock) const {
    return clock.Covers(end) && !(closing && closing->Misleads(clock));
  }
  // Its work on its own chip.
  bool EndedBefore(const VectorClock& clock) const {
    return QueueSaysEnded(clock) ||
           (IsDmaQueue(id.queue) && (clock.Covers(done.wait) || clock.Covers(arrival.wait)));
  }
  // Its writes, wherever they go.
  bool LandedBefore(const VectorClock& clock) const {
    return leaves_chip ? clock.Covers(arrival.wait) : EndedBefore(clock);
  }
  // If its reads or writes are known to come first: the one wait that says so, if any.
  Witness* SoleWitness(bool is_write, const VectorClock& clock) {
    if (is_write && leaves_chip) return &arrival;
    const bool by_queue = QueueSaysEnded(clock);
    const bool by_done = clock.Covers(done.wait);
    if (by_queue + by_done + clock.Covers(arrival.wait) != 1) return nullptr;
    if (!by_queue) return by_done ? &done : &arrival;
    return closing && closing->IsLatestIn(clock) ? &closing->witness : nullptr;
  }
};

}  // namespace tpuvp
