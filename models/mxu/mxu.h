#pragma once

#include <array>
#include <memory>

#include "models/arch/chip/chip_config.h"
#include "models/arch/timing/mxu_design.h"
#include "models/kernel/queue_unit.h"
#include "models/memory/live_work.h"
#include "models/memory/memory_link.h"
#include "models/mxu/stuck_cells.h"

namespace tpuvp {

// A matrix unit of any MxuDesign. While one command streams through the array, the next loads its
// weights and the one before drains. An array with state or a clock of its own derives from it.
class Mxu : public QueueUnit {
 public:
  // A timing-only run has none, since sockets are much of a pod's memory.
  std::unique_ptr<MemoryLink> vmem;
  LiveWork live;

  // `chip` must outlive the unit.
  Mxu(const sc_core::sc_module_name& name, const Place& place, const ChipConfig& chip, int index,
      TraceScope core_scope = {});

 protected:
  Cycle Start(Command& command, Cycle now) override;
  void End(Command& command, Cycle now) override;
  void OnReset() override;
  void OnBeginJob(Cycle origin) override;

  // Checks a command, fills in its work, and gives the time that the design says it takes.
  MatmulTiming Admit(Command& command);
  // The arithmetic of a command that is not empty. `memory` is the byte at kVmemBase.
  virtual void Compute(const MatmulDescriptor& matmul, uint8_t* memory, Work& work);

  const MxuConfig& config() const { return config_; }
  int64_t vmem_bytes() const { return vmem_bytes_; }

 private:
  // A command without its addresses. Most are like the last, and need not be timed again.
  struct Measured {
    MatmulDescriptor shape;
    MatmulTiming timing;
    Work work;
  };

  Cycle StartSelfTest(Command& command, Cycle now);
  void FollowLiveValues(const Command& command);

  const MxuConfig& config_;
  const MxuDesign& design_;
  const int64_t vmem_bytes_;
  StuckCells stuck_cells_;
  Cycle array_free_at_ = 0;
  std::array<std::unique_ptr<Measured>, 2> measured_;
};

}  // namespace tpuvp
