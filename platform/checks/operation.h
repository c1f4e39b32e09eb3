#pragma once

#include "models/common/entry.h"
#include "platform/checks/vector_clock.h"

namespace tpuvp {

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
  Epoch done_wait;
  Epoch arrival_wait;
  bool leaves_chip = false;

  // Its work on its own chip.
  bool EndedBefore(const VectorClock& clock) const {
    return clock.Covers(end) ||
           (IsDmaQueue(id.queue) && (clock.Covers(done_wait) || clock.Covers(arrival_wait)));
  }
  // Its writes, wherever they go.
  bool LandedBefore(const VectorClock& clock) const {
    return leaves_chip ? clock.Covers(arrival_wait) : EndedBefore(clock);
  }
};

}  // namespace tpuvp
