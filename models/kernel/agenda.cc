#include "models/kernel/agenda.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "models/kernel/block.h"

namespace tpuvp {
namespace {

constexpr int kWindowsPerRevision = 8;
// A block that takes fewer Steps in those windows uses too little of its memory to fetch it all.
constexpr uint32_t kLeastStepsToPrefetch = kWindowsPerRevision;

}  // namespace

Agenda::Agenda(const sc_core::sc_module_name& name, const Clock& clock, const RunAhead& run_ahead)
    : sc_module(name), clock_(clock), run_ahead_(run_ahead) {
#if SC_VERSION_MAJOR < 3
  SC_HAS_PROCESS(Agenda);
#endif
  SC_METHOD(RunWindow);
  sensitive << wake_;
  dont_initialize();
}

int Agenda::Add(Block& block) {
  blocks_.push_back(&block);
  cycles_.push_back(kNever);
  keys_.push_back(kNever);
  steps_.push_back(0);
  if (blocks_.size() >= 1 << kSlotBits) throw std::length_error("a chip has too many blocks");
  return static_cast<int>(blocks_.size()) - 1;
}

int Agenda::EarliestSlot() const {
  uint64_t least = kNever;
  for (const uint64_t key : keys_) least = std::min(least, key);
  // The last slot stands for any whose key cannot say: one that has yielded, or lies far ahead.
  const auto slot = static_cast<int>(least % (1 << kSlotBits));
  if (least >> kSlotBits < kLastKeyCycle && slot != (1 << kSlotBits) - 1) return slot;
  return static_cast<int>(std::min_element(cycles_.begin(), cycles_.end()) - cycles_.begin());
}

void Agenda::Arm(Cycle cycle) {
  armed_cycle_ = cycle;
  NotifyAt(wake_, clock_.TicksAt(cycle));
}

void Agenda::ListMemory(WorkingSet& set) const {
  set.Add(*this);
  set.AddElements(cycles_);
  set.AddElements(keys_);
}

void Agenda::ReviseWorkingSet() {
  windows_ = 0;
  working_set_.Clear();
  busy_blocks_.clear();
  ListMemory(working_set_);
  working_set_.AddElements(blocks_);
  working_set_.AddElements(steps_);
  for (size_t slot = 0; slot < blocks_.size(); ++slot) {
    if (std::exchange(steps_[slot], 0) < kLeastStepsToPrefetch) continue;
    blocks_[slot]->ListMemory(working_set_);
    busy_blocks_.push_back(blocks_[slot]);
  }
  working_set_.AddElements(busy_blocks_);
}

void Agenda::RunWindow() {
  working_set_.Prefetch();
  const Cycle start = clock_.Now();
  const Cycle window_end = start - start % run_ahead_.window_cycles + run_ahead_.window_cycles - 1;
  for (const Block* block : busy_blocks_) block->PrefetchUpTo(window_end);
  // A Step may lower the limit.
  const auto last = [&] { return std::max(start, std::min(window_end, run_ahead_.limit)); };
  now_ = start;
  int slot = EarliestSlot();
  for (; cycles_[slot] <= last(); slot = EarliestSlot()) {
    now_ = std::max(now_, cycles_[slot]);
    Keep(slot, kNever);
    ++steps_[slot];
    blocks_[slot]->OnWake();
    // A block that asks for the same cycle again lets the others go first, as a delta cycle would.
    if (cycles_[slot] == now_) keys_[slot] |= (1 << kSlotBits) - 1;
  }
  if (run_ahead_.outgrows_caches && ++windows_ == kWindowsPerRevision) ReviseWorkingSet();
  const Cycle next = cycles_[slot];
  const Cycle reached = std::exchange(now_, kNever);
  armed_cycle_ = kNever;
  // Before the run ends or pauses, the kernel's time must come to the last Step's.
  if (reached > start && next > run_ahead_.limit) return Arm(reached);
  if (next != kNever) Arm(next);
}

}  // namespace tpuvp
