#include "models/kernel/agenda.h"

#include <algorithm>
#include <utility>

#include "models/kernel/block.h"

namespace tpuvp {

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
  return static_cast<int>(blocks_.size()) - 1;
}

void Agenda::Arm(Cycle cycle) {
  armed_cycle_ = cycle;
  NotifyAt(wake_, clock_.TicksAt(cycle));
}

void Agenda::RunWindow() {
  const Cycle start = clock_.Now();
  const Cycle window_end = start - start % run_ahead_.window_cycles + run_ahead_.window_cycles - 1;
  const Cycle last = std::max(start, std::min(window_end, run_ahead_.limit));
  now_ = start;
  auto next = std::min_element(cycles_.begin(), cycles_.end());
  for (; *next <= last; next = std::min_element(cycles_.begin(), cycles_.end())) {
    now_ = std::max(now_, std::exchange(*next, kNever));
    blocks_[next - cycles_.begin()]->OnWake();
  }
  const Cycle reached = std::exchange(now_, kNever);
  armed_cycle_ = kNever;
  if (*next != kNever) return Arm(*next);
  // The kernel's time must still come to the last Step's.
  if (reached > start) Arm(reached);
}

}  // namespace tpuvp
