#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <vector>

#include "models/kernel/messages.h"
#include "platform/analysis/checks/operation.h"

namespace tpuvp {

// A signal that no wait holds back any more, though it may not have landed.
struct SentSignal {
  EntryId origin;
  uint32_t pc = 0;
  Cycle cycle = 0;
  uint32_t count = 0;
  VectorClock clock;
  // A queue's signal is an event of a thread; a copy's stands for the copy's end or arrival.
  Epoch epoch;
  std::shared_ptr<Operation> copy;
  bool is_arrival = false;
  // Of a queue's signal that is the first after a command.
  std::shared_ptr<ClosingSignal> closing;
  // Of an arrival: it is taken not to overtake one whose copy had left the same core before it.
  bool keeps_order = false;

  // Null if no access can rely on this signal alone.
  Witness* witness() const {
    if (!copy) return closing ? &closing->witness : nullptr;
    return is_arrival ? &copy->arrival : &copy->done;
  }
  bool KnownTo(const VectorClock& other) const {
    if (!copy) return other.Covers(epoch) && !(closing && closing->Misleads(other));
    return is_arrival ? copy->LandedBefore(other) : copy->EndedBefore(other);
  }
  bool Precedes(const SentSignal& other) const {
    return KnownTo(other.clock) ||
           (keeps_order && other.keeps_order && origin.core == other.origin.core &&
            copy->EndedBefore(other.clock));
  }
};

// A signal that a wait needed, as far as was known then.
struct TakenSignal {
  SentSignal signal;
  SyncRequest wait;
  // Of the signals since, those that could have made up the count in its place.
  uint64_t rival_count = 0;
};

// Decides what the waits on one semaphore can rely on: only what holds whichever signals make up
// the count.
class SignalHistory {
 public:
  // Gives a signal that an access has relied on, if the new one could have taken its place.
  std::optional<TakenSignal> Add(SentSignal signal);
  // A wait, which is the event `epoch`, is granted. Adds what it learns to its queue's clock.
  void Wait(const SyncRequest& wait, Epoch epoch, Cycle now, VectorClock& clock);
  // As a wait that gives its count back. `learnt` starts empty.
  void Read(const SyncRequest& read, Epoch epoch, Cycle now, VectorClock& learnt);

 private:
  using Iterator = std::list<SentSignal>::iterator;

  void Insert(SentSignal signal);
  std::optional<TakenSignal> Challenge(const SentSignal& rival, size_t first_take);
  void ForgetOldTakes();
  void Consume(Iterator signal, VectorClock& clock);
  void TakeCount(Cycle now, VectorClock& clock);
  void WaitForSome(Iterator end, int64_t spare, VectorClock& clock);
  bool IsNeeded(Iterator copy_signal, Iterator end, int64_t spare);

  // Those that no wait knows of yet, oldest first.
  std::list<SentSignal> signals_;
  // They come from one queue, so each knows of all before it.
  bool in_order_ = true;
  // The sum of their counts, and how much of it waits have taken.
  int64_t total_ = 0;
  int64_t owed_ = 0;
  // How many signals the waits may still look at, beyond the newest few.
  int64_t credit_ = 1 << 20;

  // What reads since the last wait have learnt, and so left no signal for the next to learn from.
  std::optional<VectorClock> read_;
  SyncRequest last_wait_;
  Epoch last_wait_epoch_;
  std::vector<TakenSignal> taken_;  // Oldest first.
  size_t takes_kept_ = 0;
};

}  // namespace tpuvp
