#pragma once

#include <map>
#include <memory>
#include <vector>

#include "models/ici/wiring.h"
#include "platform/system/chip.h"
#include "platform/system/finite_check.h"
#include "platform/system/observer_list.h"
#include "platform/system/pod.h"

namespace tpuvp {

// Successive chips of a torus, on this process's kernel.
class LocalPod final : public Pod {
 public:
  LocalPod(const PodSetup& setup, int first_chip, int chip_count);
  LocalPod(const LocalPod&) = delete;
  LocalPod& operator=(const LocalPod&) = delete;
  ~LocalPod() override;

  // Where links lead to the torus's other chips.
  const std::vector<std::unique_ptr<Cut>>& cuts() const { return cuts_; }
  // Nothing reaches another chip sooner.
  Cycle hop_cycles() const { return run_ahead_.window_cycles; }

  bool Access(int chip, int core, uint64_t address, uint8_t* data, uint64_t bytes,
              bool is_write) override;
  void RingDoorbell(const HostSignal& doorbell) override;
  PodOutput Advance(Cycle last_cycle, bool heeds_host) override;
  Cycle now() const override { return run_.clock.Now(); }
  PodState State() override;
  Waits FindWaits() override { return WaitsOf(cores_); }
  Outcome OutcomeAt(Cycle end) override;
  Core& CoreAt(int chip, int core) override { return *ChipAt(chip).cores().at(core); }

 private:
  void Observe(const PodSetup& setup);
  void BuildAgendas();
  void BuildChips(TraceScope trace);
  void Launch(const ProgramImage& program);
  void RunSlice(Cycle last_cycle);
  void EmptyMailboxes();
  Chip& ChipAt(int chip) const { return *chips_.at(chip - first_chip_); }

  RunContext& run_;
  const int first_chip_;
  std::map<const ProgramImage*, ScalarImage> images_;
  ChipSetup chip_setup_;
  FiniteCheck finite_check_{run_};
  ObserverList observers_;
  RunAhead run_ahead_;
  std::vector<std::unique_ptr<Agenda>> agendas_;
  std::vector<std::unique_ptr<Chip>> chips_;
  std::vector<std::unique_ptr<Cut>> cuts_;
  std::vector<const Core*> cores_;
  size_t first_running_core_ = 0;
  Cycle last_exit_ = 0;  // Of the cores before that.

  PodOutput output_;
  bool has_host_signals_ = false;
  bool heeds_host_ = false;
  // The kernel runs in slices, so that the caller can be polled between them.
  Cycle slice_cycles_ = 1;
};

}  // namespace tpuvp
