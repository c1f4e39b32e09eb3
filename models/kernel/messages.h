#pragma once

#include <cstdint>

#include "models/kernel/entry.h"

// What the blocks of a core say to each other. sender() orders the messages of one cycle.

namespace tpuvp {

// Scalar core to unit.
struct Issue {
  Entry* entry = nullptr;
  bool clears_fault = false;  // Of a command that the unit already has.
  uint64_t sender() const { return 0; }
};

// Unit to scalar core: the entry and all before it in its queue have ended, so its slot is free.
struct Credit {
  Entry* entry = nullptr;
  bool is_fault = false;  // No credit: the command has faulted, and keeps its slot.
  uint64_t sender() const { return entry->id.queue; }
};

// A wait or a signal on its way to a semaphore. Plain data, so it can cross chips.
struct SyncRequest {
  enum class Kind : uint8_t {
    kWait,
    kSignal,   // A tpu.signal, or the host's doorbell.
    kDone,     // A copy's done_semaphore.
    kArrival,  // A copy's arrival_semaphore.
    // The scalar core's own, which are answered at once.
    kRead,
    kTry,
    kWatch,
    kWithdraw,  // Its wait, for an interrupt. No answer comes if that has been granted.
  };

  // The wait, the signal or the copy.
  EntryId origin;
  uint32_t pc = 0;
  // Whose semaphore it is. kThisCore is the core whose sync unit gets the message.
  Peer peer = kThisCore;
  uint32_t count = 1;
  SemaphoreId semaphore = kNoSemaphore;
  Kind kind = Kind::kSignal;

  uint64_t sender() const {
    return uint64_t{origin.core} << 16 | uint64_t{origin.queue} << 8 |
           static_cast<uint64_t>(kind == Kind::kArrival);
  }
};

inline SyncRequest RequestOf(const Entry& wait_or_signal) {
  const Entry& entry = wait_or_signal;
  const auto kind =
      entry.kind == EntryKind::kWait ? SyncRequest::Kind::kWait : SyncRequest::Kind::kSignal;
  return {entry.id, entry.pc, entry.peer, entry.count, entry.semaphore, kind};
}
inline SyncRequest DoneSignal(const Command& copy, SemaphoreId semaphore) {
  return {copy.id, copy.pc, kThisCore, 1, semaphore, SyncRequest::Kind::kDone};
}
inline SyncRequest ArrivalSignal(const Command& copy, Peer peer, SemaphoreId semaphore) {
  return {copy.id, copy.pc, peer, 1, semaphore, SyncRequest::Kind::kArrival};
}

// Sync unit to queue: its wait has passed. The scalar core gets the other kinds too.
struct Grant {
  enum class Kind : uint8_t {
    kPassed,
    kWithdrawn,
    kAnswer,  // To a read, a try or a watch.
    kLevel,   // Unasked: the lowest watched semaphore that is at its level is now `value`, or none.
  };

  QueueId queue = 0;
  StallReason reason{};
  Kind kind = Kind::kPassed;
  uint32_t value = 0;
  uint64_t sender() const { return 0; }
};

}  // namespace tpuvp
