#pragma once

#include <memory>
#include <string>
#include <systemc>

#include "models/kernel/agenda.h"
#include "models/kernel/context.h"
#include "models/kernel/entry.h"

namespace tpuvp {

class Block;

// At a time in ticks, or at once if that has passed.
void NotifyAt(sc_core::sc_event& event, uint64_t ticks);

// The part of an inbox that its block looks at.
class InboxBase {
 public:
  // When the first message is due.
  Cycle next_cycle() const { return next_cycle_; }
  // While false, messages pile up without waking the block, which saves an event for each.
  void set_wakes(bool wakes) { wakes_ = wakes; }
  // What a sender uses, of this inbox and of its block.
  void ListMemoryOfSending(WorkingSet& set) const;

 protected:
  explicit InboxBase(Block& owner);
  ~InboxBase() = default;

  virtual void Clear() = 0;
  virtual void Renumber(Cycle origin) = 0;
  virtual void ListLetters(WorkingSet& set) const = 0;

  Block& owner_;
  Cycle next_cycle_ = kNever;
  bool wakes_ = true;

 private:
  friend class Block;
  InboxBase* next_inbox_;
};

// A module with one SC_METHOD, which runs in each cycle in which a message is due or that the block
// asked for. Every message is at least a cycle under way, so by then all of that cycle's are in.
// If its chip has an Agenda, that runs the block instead, and perhaps ahead of the kernel's time.
class Block : public sc_core::sc_module {
 public:
  const Place& place() const { return place_; }
  RunContext& run() const { return *place_.run; }
  const Clock& clock() const { return place_.run->clock; }
  // The kernel's, which annotated delays count from.
  uint64_t now_ticks() const { return simcontext()->time_stamp().value(); }
  Cycle now() const { return agenda_ ? agenda_->now() : clock().CycleAt(now_ticks()); }

  // Asks for a Step at this cycle. Only the earliest request is kept, and a Step forgets it.
  void WakeAt(Cycle cycle) {
    if (cycle < wake_cycle_) Arm(cycle);
  }
  // The block takes no Step in this cycle or later, until it is reset.
  void HaltFrom(Cycle cycle) { halted_from_ = cycle < halted_from_ ? cycle : halted_from_; }
  // Drops all messages and all work under way. The blocks of a chip are reset together, and never
  // from a Step.
  void Reset();
  // The clock has restarted in what was the cycle `origin`, for another job of an embedded chip.
  // No core is running, but messages and the host's copies may be under way.
  void BeginJob(Cycle origin);
  bool awaits_step() const { return wake_cycle_ != kNever; }

 protected:
  Block(const sc_core::sc_module_name& name, const Place& place);

  // Does all that is due, and takes every due message of the inboxes that wake the block. Returns
  // the next cycle, after `now`, in which the block has something to do of its own accord, or
  // kNever. There is no Step at time zero unless WakeAt(0) asks for one.
  virtual Cycle Step(Cycle now) = 0;
  // Makes the block's own state that of an idle one. Counters and the bytes of memories stay.
  virtual void OnReset() {}
  // Zeroes the counters, and renumbers or forgets every cycle that the block remembers.
  virtual void OnBeginJob(Cycle /*origin*/) {}
  // Adds what its Steps use. This adds the messages in its inboxes.
  virtual void ListMemory(WorkingSet& set) const;
  // Fetches what else its Steps up to this cycle will use, which differs from window to window.
  virtual void PrefetchUpTo(Cycle /*last*/) const {}

  // Reports a fault at the current cycle, against the instruction that issued an entry.
  void Fail(const EntryId& entry, uint64_t pc, std::string cause) const;
  // After a fault: the block takes no further Step.
  void Halt() { halted_from_ = 0; }

 private:
  friend class Agenda;
  friend class InboxBase;

  static constexpr int kNoSlot = -1;

  void Arm(Cycle cycle);
  void OnWake();

  Place place_;
  Agenda* agenda_ = nullptr;
  int slot_ = kNoSlot;
  Cycle wake_cycle_ = kNever;
  Cycle halted_from_ = kNever;
  bool stepping_ = false;
  InboxBase* inboxes_ = nullptr;
  std::unique_ptr<sc_core::sc_event> wake_;  // Null with an Agenda.
};

}  // namespace tpuvp
