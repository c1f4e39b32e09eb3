#pragma once

#include <cstdint>
#include <optional>

#include "models/kernel/entry.h"
#include "models/kernel/messages.h"

namespace tpuvp {

// What a scalar core checks of itself, and reports as FailureKind::kCheck.
struct ScalarBounds {
  // No load, store or fetch may lie below.
  uint64_t null_bytes = 0;
  // No addition to sp may take it from here or above to below.
  uint64_t stack_limit = 0;
};

// Sees a run without changing it. AppendFootprints (entry.h) gives the bytes that a command
// touches.
//
// Scalar cores call ahead of the kernel's time, each in its program order. All other calls come at
// their own cycle, though in no fixed order within it. A cause always comes before its effect.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void OnIssue(const Entry& /*entry*/) {}
  // A command starts, a wait begins to hold its queue, or a signal takes its place in line.
  virtual void OnStart(const Entry& /*entry*/, Cycle /*cycle*/) {}
  // A command has written its results, a wait has passed or been withdrawn, or a signal has been
  // sent.
  virtual void OnEnd(const Entry& /*entry*/, Cycle /*cycle*/) {}

  // A signal has been added to a semaphore of `core`.
  virtual void OnSignalLanded(Peer /*core*/, const SyncRequest& /*signal*/, Cycle /*cycle*/) {}
  // A wait has subtracted its count, which came from the signals so far landed on its semaphore.
  virtual void OnWaitGranted(const SyncRequest& /*wait*/, Cycle /*cycle*/) {}
  // A tpu.try has subtracted its count, or a tpu.read has found this count. Neither is an entry.
  virtual void OnSemaphoreSeen(const SyncRequest& /*request*/, Cycle /*cycle*/) {}

  // A scalar core stops for a wait, a full queue, a wfi or its exit. Ahead of the kernel's time
  // too.
  virtual void OnCoreStalled(Peer /*core*/, Cycle /*cycle*/) {}
  // Comes just before that if the instruction at `pc` has found a queue full, or else is a wfi.
  virtual void OnCoreHeld(Peer /*core*/, uint64_t /*pc*/, std::optional<QueueId> /*full_queue*/) {}
  // It goes on, or with kDraining has exited. Its launch comes as kUnfinished, with no stall
  // before.
  virtual void OnCoreResumed(Peer /*core*/, StallReason /*reason*/, Cycle /*cycle*/) {}

  // A link has taken a granule or a signal, which keeps it busy from `start` to `end`.
  virtual void OnLinkBusy(int /*chip*/, int /*direction*/, uint32_t /*bytes*/, Cycle /*start*/,
                          Cycle /*end*/) {}

  // The core has reached its exit call. Its queues may still hold entries.
  virtual void OnExit(Peer /*core*/, uint64_t /*pc*/, Cycle /*cycle*/) {}

  // A scalar core leaves the instruction at `pc` for its handler.
  virtual void OnTrap(Peer /*core*/, uint64_t /*pc*/, uint64_t /*mcause*/, Cycle /*cycle*/) {}
  // Asked once, at launch.
  virtual ScalarBounds BoundsOf(Peer /*core*/) const { return {}; }

  // A scalar core reads or writes a page of its memory that one of its copies has touched.
  virtual void OnScalarAccess(Peer /*core*/, uint64_t /*pc*/, uint64_t /*address*/,
                              uint64_t /*bytes*/, bool /*is_write*/, Cycle /*cycle*/) {}
  // The host has written a chip's memory. The address is as `core` sees it.
  virtual void OnHostWrite(Peer /*core*/, uint64_t /*address*/, uint64_t /*bytes*/) {}

  // A program has declared that it uses these bytes of VMEM as one buffer.
  virtual void OnAllocate(Peer /*core*/, uint64_t /*pc*/, uint64_t /*address*/, uint64_t /*bytes*/,
                          Cycle /*cycle*/) {}

  // The first NaN or infinity that a command writes. Saying yes has units scan all their results.
  virtual bool WantsNonFinite() const { return false; }
  virtual void OnNonFinite(const Command& /*command*/, uint64_t /*address*/, uint32_t /*f32_bits*/,
                           Cycle /*cycle*/) {}

  // Asked once, at launch. Saying yes slows the scalar cores several times over.
  virtual bool WantsInstructions() const { return false; }
  virtual void OnInstruction(Peer /*core*/, uint64_t /*pc*/, uint32_t /*word*/, Cycle /*cycle*/) {}
};

}  // namespace tpuvp
