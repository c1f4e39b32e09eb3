#pragma once

#include <optional>

#include "models/kernel/entry.h"
#include "platform/analysis/checks/byte_overlap.h"
#include "platform/analysis/checks/vector_clock.h"

namespace tpuvp {

// An access that only one wait orders after a copy.
struct Reliance {
  EntryId id;
  uint32_t pc = 0;
  ByteRange overlap;
};

// The wait that a copy's signal was needed for.
struct Witness {
  Epoch wait;
  // The first, in case another signal turns out to have been able to satisfy the wait.
  std::optional<Reliance> reliance;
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
  Witness done;
  Witness arrival;
  bool leaves_chip = false;

  // Its work on its own chip.
  bool EndedBefore(const VectorClock& clock) const {
    return clock.Covers(end) ||
           (IsDmaQueue(id.queue) && (clock.Covers(done.wait) || clock.Covers(arrival.wait)));
  }
  // Its writes, wherever they go.
  bool LandedBefore(const VectorClock& clock) const {
    return leaves_chip ? clock.Covers(arrival.wait) : EndedBefore(clock);
  }
  // Of a copy whose reads or writes are known to come first: the one wait that says so, if any.
  Witness* SoleWitness(bool is_write, const VectorClock& clock) {
    if (is_write && leaves_chip) return &arrival;
    const bool by_done = clock.Covers(done.wait);
    if (clock.Covers(end) || by_done == clock.Covers(arrival.wait)) return nullptr;
    return by_done ? &done : &arrival;
  }
};

}  // namespace tpuvp
