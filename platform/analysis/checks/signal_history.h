#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <vector>

#include "platform/analysis/checks/operation.h"

namespace tpuvp {

// A signal that no wait holds back any more, though it may not have landed.
struct SentSignal {
  EntryId origin;
  Cycle cycle = 0;
  uint32_t count = 0;
  VectorClock clock;
  // A queue's signal is an event of a thread; a copy's stands for the copy's end or arrival.
  Epoch epoch;
  std::shared_ptr<Operation> copy;
  bool is_arrival = false;

  Witness& witness() const { return is_arrival ? copy->arrival : copy->done; }
  bool KnownTo(const VectorClock& other) const {
    if (!copy) return other.Covers(epoch);
    return is_arrival ? copy->LandedBefore(other) : copy->EndedBefore(other);
  }
};

// Decides what the waits on one semaphore can rely on: only what holds whichever of the signals
// under way make up the count.
class SignalHistory {
 public:
  // Gives a copy that the last wait was relied on for, if the new signal could have taken its
  // place.
  std::optional<SentSignal> Add(SentSignal signal);
  // A wait, which is the event `wait`, is granted. Adds what it learns to its queue's clock.
  void Wait(uint32_t count, Epoch wait, Cycle now, VectorClock& clock);

 private:
  using Iterator = std::list<SentSignal>::iterator;

  void Insert(SentSignal signal);
  std::optional<SentSignal> Challenge(const SentSignal& rival);
  void Consume(Iterator signal, Epoch wait, VectorClock& clock);
  void TakeCount(Epoch wait, Cycle now, VectorClock& clock);
  void WaitForSome(Iterator end, Epoch wait, VectorClock& clock);
  bool IsNeeded(const SentSignal& copy_signal, Iterator end) const;

  // Those that no wait knows of yet, oldest first.
  std::list<SentSignal> signals_;
  // They come from one queue, so each knows of all before it.
  bool in_order_ = true;
  // What waits have taken, less the counts of the signals that they know of.
  int64_t owed_ = 0;
  // The copies that the last wait needed, as far as was known then.
  std::vector<SentSignal> taken_;
};

}  // namespace tpuvp
