// The part of FastCore that executes a period of a loop without issuing its entries.

#include <cstddef>
#include <utility>

#include "models/arch/isa/csrs.h"
#include "models/scalar/fast/fast_core.h"
#include "models/scalar/scalar_core.h"

namespace tpuvp {
namespace {

// No other block has a say in these, and time has none.
bool IsPrivateCsr(uint32_t number) {
  constexpr uint32_t kRegion = CsrNumber("region");
  constexpr uint32_t kAllocation = CsrNumber("vmem_allocation");
  constexpr uint32_t kLastFloatCsr = CsrNumber("fcsr");
  return IsConstantCsr(number) || number == kRegion || number == kAllocation ||
         number <= kLastFloatCsr;
}

}  // namespace

bool FastCore::Rehearse(const CorePeriod& period) {
  checkpoint_ = {state_,      hart_.registers,    hart_.reservation,
                 hart_.cycle, hart_.instructions, core_.region_};
  hart_.memory.BeginUndo(ScalarMemory::Undoing::kAllWrites);
  if (twins_) twins_->BeginUndo();
  const Cycle stretch_end = hart_.trail.stretch_end();
  hart_.trail.TakeBackTo(hart_.cycle, kNever);
  const int copies_in_flight = std::exchange(core_.copies_in_flight_, 0);
  is_rehearsing_ = true;
  is_refused_ = false;

  bool is_alike = false;
  try {
    is_alike = RehearseInstructions(period.instructions) &&
               state_.stream.Since(checkpoint_.state.stream) == period.hash;
  } catch (const Fault&) {
    // The run will meet it in its own cycle.
  }
  is_rehearsing_ = false;
  core_.copies_in_flight_ = copies_in_flight;
  hart_.trail.TakeBackTo(checkpoint_.cycle, stretch_end);
  return is_alike;
}

// If the core has begun a TPU instruction, it ends up as far into the same one a period later.
bool FastCore::RehearseInstructions(uint64_t count) {
  ScalarMemory& memory = hart_.memory;
  const bool had_begun = has_begun();
  uint32_t issued = 0;
  if (const auto address = had_begun ? RepeatCountAddress() : std::nullopt) {
    const uint32_t none = 0;
    issued = memory.At<uint32_t>(*address);
    memory.Write(*address, &none, sizeof none);
  }
  const uint64_t last = hart_.instructions + count;
  while (hart_.instructions < last) {
    // Every instruction takes a cycle or more.
    hart_.Run(hart_.cycle + (last - hart_.instructions), this);
    if (is_refused_ || (hart_.instructions < last && !RehearseNext())) return false;
  }
  if (hart_.instructions != last || hart_.registers.pc != checkpoint_.registers.pc) return false;
  if (!had_begun) return true;
  if (!Note(hart_.Fetch())) return false;
  if (const auto address = RepeatCountAddress()) memory.Write(*address, &issued, sizeof issued);
  return true;
}

std::optional<uint64_t> FastCore::RepeatCountAddress() {
  const Op op = hart_.Fetch();
  if (EntryKindOf(kScalarOps[op.code].match) != kMatmulRepeatCommand.kind) return std::nullopt;
  const uint64_t address = hart_.registers.x[op.rs2] + offsetof(MatmulRepeatDescriptor, issued);
  return hart_.memory.Holds(address, sizeof(uint32_t)) ? std::optional(address) : std::nullopt;
}

bool FastCore::PassOver(const Op& op) {
  is_refused_ = EntryKindOf(kScalarOps[op.code].match) >= EntryKind::kRead || !Note(op);
  state_.resumed_cycle = hart_.cycle + 1;
  return !is_refused_;
}

bool FastCore::RehearseNext() {
  constexpr uint8_t kFirstSystemCode = ScalarCode("ecall");
  // The core is ahead of this cycle, so it declines all that it would have to catch up for.
  constexpr Cycle kLongAgo = 0;
  if (!core_.MayFetch(kLongAgo)) return false;
  const Op op = hart_.Fetch();
  if (op.code >= kIllegalCode) return false;
  const ScalarOpInfo& info = kScalarOps[op.code];
  if ((info.match & kOpcodeMask) == kTpuOpcode) {
    if (!PassOver(op)) return false;
    hart_.Complete(1);
    return true;
  }
  const bool is_csr = info.form == ScalarForm::kCsr || info.form == ScalarForm::kCsrImmediate;
  if (op.code >= kFirstSystemCode && !(is_csr && IsPrivateCsr(op.immediate))) return false;
  return core_.Execute(op, kLongAgo);
}

void FastCore::ReturnToCheckpointTime() {
  hart_.cycle = checkpoint_.cycle;
  hart_.instructions = checkpoint_.instructions;
}

void FastCore::Keep(const CorePeriod& period) {
  hart_.memory.EndUndo();
  if (twins_) twins_->EndUndo();
  skipped_.instructions += period.instructions;
  skipped_entries_ += period.entries;
  state_.resumed_cycle -= hart_.cycle - checkpoint_.cycle;
  state_.noted_instructions = checkpoint_.state.noted_instructions;
  ReturnToCheckpointTime();
}

void FastCore::TakeBack() {
  hart_.memory.Undo();
  if (twins_) twins_->Undo();
  state_ = checkpoint_.state;
  hart_.registers = checkpoint_.registers;
  hart_.reservation = checkpoint_.reservation;
  core_.region_ = checkpoint_.region;
  ReturnToCheckpointTime();
}

}  // namespace tpuvp
