// The scalar core's exceptions and interrupts.

#include <fmt/core.h>

#include <algorithm>

#include "models/kernel/observer.h"
#include "models/scalar/scalar_core.h"

namespace tpuvp {
namespace {

// Those whose cycle the core cannot know beforehand.
constexpr uint64_t kOutsideInterrupts = BitOf(Interrupt::kSemaphore) | BitOf(Interrupt::kUnitFault);

Interrupt MostUrgent(uint64_t interrupts) {
  return *std::find_if(std::begin(kInterruptsByPriority), std::end(kInterruptsByPriority),
                       [=](Interrupt each) { return (interrupts & BitOf(each)) != 0; });
}

}  // namespace

uint64_t ScalarCore::PendingAt(Cycle cycle) const {
  return clint_.PendingAt(cycle) |
         (level_.value != kNoSemaphore ? BitOf(Interrupt::kSemaphore) : 0) |
         (faults_.empty() ? 0 : BitOf(Interrupt::kUnitFault));
}

StallReason ScalarCore::SourceOf(uint64_t interrupts) const {
  const Interrupt first = MostUrgent(interrupts);
  if (first == Interrupt::kSemaphore) return level_.reason;
  return StallOn(
      UnitKindOf(first == Interrupt::kUnitFault ? faults_.front()->id.queue : kScalarQueue));
}

// An interrupt comes before the first instruction that starts in its cycle or later. For those
// from outside, the core speculates that none will, and takes back what it has done if one does.
bool ScalarCore::ProceedInterruptibly(Cycle now, Cycle horizon) {
  const uint64_t enabled = traps_.trapping_interrupts();
  const bool listens = (enabled & kOutsideInterrupts) != 0;
  if (listens && hart_.cycle > now) {
    sleep_until_ = hart_.cycle;
    return false;
  }
  if (const uint64_t pending = PendingAt(hart_.cycle) & enabled) {
    if ((pending & BitOf(Interrupt::kUnitFault)) != 0 && !traps_.has_handler()) {
      FailForUnclearedFault();
      return false;
    }
    EnterInterrupt(MostUrgent(pending));
    return true;
  }
  if (enabled & BitOf(Interrupt::kTimer)) horizon = std::min(horizon, clint_.due_cycle());
  const Cycle start = hart_.cycle;
  if (!watched_) listens ? hart_.Speculate(horizon) : hart_.Run(horizon);
  return hart_.cycle > start || ExecuteNext(now);
}

void ScalarCore::SettleSpeculation(Cycle now) {
  if (now >= hart_.cycle) {
    hart_.Commit();
  } else if (PendingAt(now) & traps_.trapping_interrupts()) {
    hart_.RewindTo(now);
  }
}

// For a core that is stalled. If none of them is pending, it sleeps until one may be.
uint64_t ScalarCore::AwaitInterrupts(uint64_t interrupts, Cycle now) {
  if (hart_.cycle > now) {
    sleep_until_ = hart_.cycle;
    return 0;
  }
  const uint64_t pending = PendingAt(now) & interrupts;
  if (pending == 0 && (interrupts & BitOf(Interrupt::kTimer))) sleep_until_ = clint_.due_cycle();
  return pending;
}

uint64_t ScalarCore::AwaitTrap(Cycle now) {
  const uint64_t enabled = traps_.trapping_interrupts();
  return enabled != 0 ? AwaitInterrupts(enabled, now) : 0;
}

void ScalarCore::EnterInterrupt(Interrupt interrupt) {
  const auto number = static_cast<uint64_t>(interrupt);
  if (!traps_.has_handler()) {
    throw Fault(
        fmt::format("interrupt {} is enabled and pending, but mtvec names no handler", number));
  }
  EnterHandler(kInterruptFlag | number, 0);
}

void ScalarCore::EnterException(ExceptionCause cause, uint64_t address, const char* text) {
  // The handler would begin again and again, with nothing changed.
  if (hart_.registers.pc == traps_.handler()) {
    throw Fault(fmt::format(
        "the trap handler's first instruction traps: {}; mcause is {:#x} and mepc {:#x}", text,
        traps_.mcause(), traps_.mepc()));
  }
  const bool is_illegal = cause == ExceptionCause::kIllegalInstruction;
  EnterHandler(static_cast<uint64_t>(cause), is_illegal ? hart_.FetchBits() : address);
}

void ScalarCore::EnterHandler(uint64_t mcause, uint64_t mtval) {
  if (Observer* observer = run().observer) {
    observer->OnTrap(place().peer(), hart_.registers.pc, mcause, hart_.cycle);
  }
  if (probes_) probes_->OnTrap(mcause, hart_.registers.pc, hart_.cycle);
  ++traps_taken_;
  JumpTo(traps_.Enter(mcause, mtval, hart_.registers.pc));
}

void ScalarCore::JumpTo(uint64_t target) {
  hart_.jump_pc = hart_.registers.pc;
  hart_.Complete(chip_.scalar.taken_branch_cycles);
  hart_.jump_target = hart_.registers.pc = target;
  // Another task may run next, which must not inherit the reservation.
  hart_.reservation = {};
}

void ScalarCore::ClearFault() {
  if (faults_.empty()) return;
  Command* command = faults_.front();
  faults_.erase(faults_.begin());
  commands.Send({command, /*clears_fault=*/true}, std::max(hart_.cycle, now() + 1),
                unit_of_queue_[command->id.queue]);
}

void ScalarCore::FailForUnclearedFault() {
  Halt();
  const Command& command = *faults_.front();
  Fail(command.id, command.pc, command.fault_text);
}

}  // namespace tpuvp
