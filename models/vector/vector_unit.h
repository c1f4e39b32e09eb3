#pragma once

#include <memory>

#include "models/arch/chip/chip_config.h"
#include "models/kernel/queue_unit.h"
#include "models/memory/live_work.h"
#include "models/memory/memory_link.h"
#include "models/vector/lane_errors.h"
#include "models/vector/vector_command.h"

namespace tpuvp {

// The vector unit. It runs one command at a time.
class VectorUnit final : public QueueUnit {
 public:
  // A timing-only run has none, since sockets are much of a pod's memory.
  std::unique_ptr<MemoryLink> vmem;
  LiveWork live;

  // `chip` must outlive the unit.
  VectorUnit(const sc_core::sc_module_name& name, const Place& place, const ChipConfig& chip,
             TraceScope core_scope = {});

 private:
  Cycle Start(Command& command, Cycle now) override;
  void End(Command& command, Cycle now) override;
  void OnReset() override;

  const VectorConfig& config_;
  const int64_t vmem_bytes_;
  LaneErrors errors_;
  VectorCommand decoded_;  // Kept only for its storage.
};

}  // namespace tpuvp
