#pragma once

#include <map>
#include <memory>
#include <vector>

#include "models/ici/wiring.h"
#include "platform/system/direct_pod.h"

namespace tpuvp {

// Successive chips of a torus, which it builds and runs on this process's kernel.
class LocalPod final : public DirectPod {
 public:
  LocalPod(const PodSetup& setup, int first_chip, int chip_count);
  ~LocalPod() override;

  // Where links lead to the torus's other chips.
  const std::vector<std::unique_ptr<Cut>>& cuts() const { return cuts_; }
  // Nothing reaches another chip sooner.
  Cycle hop_cycles() const { return run_ahead_.window_cycles; }

  PodOutput Advance(Cycle last_cycle, bool heeds_host) override;
  PodState State() override;

 private:
  void BuildAgendas();
  void BuildChips(TraceScope trace);
  void Launch(const ProgramImage& program);
  void RunSlice(Cycle last_cycle);
  void EmptyMailboxes();

  std::map<const ProgramImage*, ScalarImage> images_;
  ChipSetup chip_setup_;
  RunAhead run_ahead_;
  std::vector<std::unique_ptr<Agenda>> agendas_;
  std::vector<std::unique_ptr<Chip>> chips_;
  std::vector<std::unique_ptr<Cut>> cuts_;
  size_t first_running_core_ = 0;
  Cycle last_exit_ = 0;  // Of the cores before that.

  PodOutput output_;
  bool has_host_signals_ = false;
  bool heeds_host_ = false;
  // The kernel runs in slices, so that the caller can be polled between them.
  Cycle slice_cycles_ = 1;
};

}  // namespace tpuvp
