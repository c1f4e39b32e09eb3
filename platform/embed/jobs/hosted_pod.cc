#include "platform/embed/jobs/hosted_pod.h"

namespace tpuvp {

HostedPod::HostedPod(const PodSetup& setup, const std::vector<Chip*>& chips) : DirectPod(setup) {
  for (Chip* chip : chips) Add(*chip);
  if (setup.debug != nullptr) setup.debug->on_stop = [this] { Wake(); };
  if (run_.observer == nullptr) return;
  // Doorbells may have rung before the job began.
  for (const Core* core : cores_) {
    for (const auto& [semaphore, count] : core->sync().Values()) {
      const SyncRequest doorbell{
          {1, kHostPeer}, 0, kThisCore, static_cast<uint32_t>(count), semaphore};
      run_.observer->OnSignalLanded(core->sync().place().peer(), doorbell, 0);
    }
  }
}

void HostedPod::Wake() {
  // Only a process may notify at once.
  sc_core::sc_get_status() == sc_core::SC_RUNNING ? wake_.notify()
                                                  : wake_.notify(sc_core::SC_ZERO_TIME);
}

void HostedPod::End(const JobEnd& end) {
  PodState state{now(), kNever, /*cycle_is_over=*/!end.is_cut_off, std::nullopt, end.last_exit};
  for (const Chip* chip : end.running) {
    for (const std::unique_ptr<Core>& core : chip->cores()) {
      const ScalarCore& scalar = core->scalar();
      if (state.first_running || !scalar.running()) continue;
      state.first_running = {scalar.place().chip, scalar.place().core, scalar.hart().registers.pc};
    }
  }
  if (end.is_cut_off) state.last_exit = state.now;
  last_state_ = state;
}

PodOutput HostedPod::Advance(Cycle /*last_cycle*/, bool /*heeds_host*/) {
  sc_core::wait(wake_);
  return {};
}

PodState HostedPod::State() { return last_state_.value_or(PodState{now(), /*next=*/0}); }

}  // namespace tpuvp
