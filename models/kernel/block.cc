#include "models/kernel/block.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace tpuvp {

Clock::Clock(double clock_mhz)
    : clock_mhz_(clock_mhz),
      period_ticks_(std::max<uint64_t>(sc_core::sc_time(1 / clock_mhz, sc_core::SC_US).value(), 1)),
      last_cycle_(kNever / 2 / period_ticks_) {}

Cycle Clock::CyclesInNs(double ns) const {
  // The slack keeps a whole number of cycles from being rounded up by floating-point error.
  return static_cast<Cycle>(std::max(std::ceil(ns * clock_mhz_ / 1e3 - 1e-9), 0.0));
}

Cycle Clock::Now() const { return CycleAt(sc_core::sc_time_stamp().value()); }

void NotifyAt(sc_core::sc_event& event, uint64_t ticks) {
  const uint64_t now_ticks = sc_core::sc_time_stamp().value();
  event.notify(sc_core::sc_time::from_value(ticks - std::min(ticks, now_ticks)));
}

InboxBase::InboxBase(Block& owner)
    : owner_(owner), next_inbox_(std::exchange(owner.inboxes_, this)) {}

void InboxBase::ListMemoryOfSending(WorkingSet& set) const {
  set.Add(*this);
  ListLetters(set);
  set.Add(owner_);
  if (owner_.agenda_ != nullptr) owner_.agenda_->ListMemory(set);
}

Block::Block(const sc_core::sc_module_name& name, const Place& place)
    : sc_module(name), place_(place) {
  if (!run().agendas.empty()) {
    agenda_ = run().agendas[place.chip];
    return;
  }
#if SC_VERSION_MAJOR < 3
  SC_HAS_PROCESS(Block);
#endif
  wake_ = std::make_unique<sc_core::sc_event>();
  SC_METHOD(OnWake);
  sensitive << *wake_;
  dont_initialize();
}

void Block::Fail(const EntryId& entry, uint64_t pc, std::string cause) const {
  const bool from_core = run().NamesACore(entry.core);
  run().failures.Report({FailureKind::kFault, now(),
                         from_core ? run().ChipOf(entry.core) : place_.chip,
                         from_core ? run().CoreOf(entry.core) : place_.core,
                         from_core ? QueueName(entry.queue) : "host", pc, std::move(cause)});
}

void Block::Reset() {
  halted_from_ = kNever;
  wake_cycle_ = kNever;
  if (wake_) wake_->cancel();
  for (InboxBase* inbox = inboxes_; inbox != nullptr; inbox = inbox->next_inbox_) inbox->Clear();
  OnReset();
}

void Block::BeginJob(Cycle origin) {
  halted_from_ = Renumbered(halted_from_, origin);
  wake_cycle_ = Renumbered(wake_cycle_, origin);
  for (InboxBase* inbox = inboxes_; inbox != nullptr; inbox = inbox->next_inbox_) {
    inbox->Renumber(origin);
  }
  OnBeginJob(origin);
}

void Block::ListMemory(WorkingSet& set) const {
  for (const InboxBase* inbox = inboxes_; inbox != nullptr; inbox = inbox->next_inbox_) {
    inbox->ListLetters(set);
  }
}

void Block::Arm(Cycle cycle) {
  wake_cycle_ = cycle;
  if (stepping_) return;
  if (agenda_ == nullptr) return NotifyAt(*wake_, clock().TicksAt(cycle));
  if (slot_ == kNoSlot) slot_ = agenda_->Add(*this);
  agenda_->Set(slot_, cycle);
}

void Block::OnWake() {
  const Cycle cycle = now();
  if (cycle >= halted_from_) return;
  // Requests made during the Step cost one notification between them.
  stepping_ = true;
  wake_cycle_ = kNever;
  const Cycle wanted = Step(cycle);
  stepping_ = false;
  Cycle next = std::min(wanted, wake_cycle_);
  for (const InboxBase* inbox = inboxes_; inbox != nullptr; inbox = inbox->next_inbox_) {
    if (inbox->wakes_) next = std::min(next, inbox->next_cycle_);
  }
  if (next != kNever) Arm(next);
}

}  // namespace tpuvp
