#pragma once

#include <optional>
#include <vector>

#include "platform/system/direct_pod.h"

namespace tpuvp {

// How a job has ended.
struct JobEnd {
  // It could have gone on.
  bool is_cut_off = false;
  Cycle last_exit = 0;
  // Those with a core that has not exited.
  std::vector<const Chip*> running;
};

// Chips that someone else's kernel runs. To advance them is to wait, so until the job has ended
// only an SC_THREAD may run their System.
class HostedPod final : public DirectPod {
 public:
  HostedPod(const PodSetup& setup, const std::vector<Chip*>& chips);

  // The System must be run within these, to tell a job that was cut off from one that finished.
  static RunLimits Limits() { return {kNever - 1}; }

  // Makes Advance return, before the kernel's next delta cycle.
  void Wake();
  void End(const JobEnd& end);

  PodOutput Advance(Cycle last_cycle, bool heeds_host) override;
  PodState State() override;

 private:
  std::optional<PodState> last_state_;
  sc_core::sc_event wake_;
};

}  // namespace tpuvp
