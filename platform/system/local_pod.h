#pragma once

#include <map>
#include <memory>
#include <vector>

#include "models/ici/wiring.h"
#include "platform/system/direct_pod.h"

namespace tpuvp {

// Successive chips of a torus, which it builds and runs on this process's kernel. Of a folded
// torus it has only the stand-ins.
class LocalPod final : public DirectPod {
 public:
  LocalPod(const PodSetup& setup, int first_chip, int chip_count);
  ~LocalPod() override;

  // Where links lead to the torus's other chips.
  const std::vector<std::unique_ptr<Cut>>& cuts() const { return cuts_; }
  // Nothing reaches another chip sooner.
  Cycle hop_cycles() const { return hop_cycles_; }
  const std::vector<const Core*>& cores() const { return cores_; }
  // From within a Step: Advance returns as soon as it can.
  void Pause();

  PodOutput Advance(Cycle last_cycle, bool heeds_host) override;
  PodState State() override;

 private:
  void BuildAgendas();
  void BuildChips(TraceScope trace);
  void Launch(const ProgramImage& program);
  void RunSlice(Cycle last_cycle);
  void EmptyMailboxes();

  std::vector<int> chip_ids_;
  std::map<const ProgramImage*, ScalarImage> images_;
  ChipSetup chip_setup_;
  Cycle hop_cycles_ = 1;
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
