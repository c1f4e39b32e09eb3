#pragma once

#include <vector>

#include "platform/system/chip.h"
#include "platform/system/finite_check.h"
#include "platform/system/observer_list.h"
#include "platform/system/pod.h"

namespace tpuvp {

// Successive chips that are modules of this process, whoever has built them and runs the kernel.
class DirectPod : public Pod {
 public:
  DirectPod(const DirectPod&) = delete;
  DirectPod& operator=(const DirectPod&) = delete;

  bool Access(int chip, int core, uint64_t address, uint8_t* data, uint64_t bytes,
              bool is_write) override;
  void RingDoorbell(const HostSignal& doorbell) override;
  void Transfer(const HostTransfer& transfer) override;
  Cycle now() const override { return run_.clock.Now(); }
  Waits FindWaits() override { return WaitsOf(cores_); }
  Outcome OutcomeAt(Cycle end) override;
  Core& CoreAt(int chip, int core) override { return *ChipAt(chip).cores().at(core); }

 protected:
  // Has the setup's watcher observe the run.
  explicit DirectPod(const PodSetup& setup);

  // In order.
  void Add(Chip& chip);
  Chip& ChipAt(int chip) const;

  RunContext& run_;
  std::vector<const Core*> cores_;

 private:
  FiniteCheck finite_check_{run_};
  ObserverList observers_;
  std::vector<Chip*> chips_;
};

}  // namespace tpuvp
