#pragma once

#include <algorithm>
#include <systemc>
#include <vector>

#include "models/kernel/cycle.h"
#include "models/kernel/working_set.h"

namespace tpuvp {

class Block;

// How far chips may run ahead of the kernel: to the end of the current window, but not past the
// limit. No window is longer than a link's latency, so nothing sent in one arrives in it.
struct RunAhead {
  Cycle window_cycles = 1;
  Cycle limit = 0;
  // Between two windows of a chip, the others push it out of the host's caches.
  bool outgrows_caches = false;
};

// Steps the blocks of one chip from one SC_METHOD, a window at a time. In a pod that is several
// times quicker than a process for each block, since the chip's state stays in the host's cache.
class Agenda final : public sc_core::sc_module {
 public:
  Agenda(const sc_core::sc_module_name& name, const Clock& clock, const RunAhead& run_ahead);

  // Returns the block's slot. Every Step looks at all slots, so a block asks only once it has work.
  int Add(Block& block);
  // Replaces the slot's next cycle, which may be kNever.
  void Set(int slot, Cycle cycle) {
    Keep(slot, cycle);
    if (now_ == kNever && cycle < armed_cycle_) Arm(cycle);
  }
  Cycle now() const { return now_ == kNever ? clock_.Now() : now_; }
  // What Set uses.
  void ListMemory(WorkingSet& set) const;

 private:
  static constexpr int kSlotBits = 6;
  static constexpr Cycle kLastKeyCycle = kNever >> kSlotBits;

  void Keep(int slot, Cycle cycle) {
    cycles_[slot] = cycle;
    keys_[slot] = std::min(cycle, kLastKeyCycle) << kSlotBits | slot;
  }
  int EarliestSlot() const;
  void Arm(Cycle cycle);
  void RunWindow();
  void ReviseWorkingSet();

  const Clock& clock_;
  const RunAhead& run_ahead_;
  std::vector<Block*> blocks_;
  std::vector<Cycle> cycles_;
  // Cycle and slot in one word, so that the earliest is found without a branch to mispredict.
  std::vector<uint64_t> keys_;
  // Of the Step under way, or kNever.
  Cycle now_ = kNever;
  Cycle armed_cycle_ = kNever;
  sc_core::sc_event wake_;

  WorkingSet working_set_;
  std::vector<const Block*> busy_blocks_;
  // Since those were revised.
  int windows_ = 0;
  std::vector<uint32_t> steps_;  // By slot.
};

}  // namespace tpuvp
