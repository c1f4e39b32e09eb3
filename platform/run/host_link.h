#pragma once

#include <cstdint>

#include "models/arch/chip/chip_config.h"
#include "models/arch/program/manifest.h"
#include "models/arch/program/mesh.h"
#include "platform/analysis/report/run_record.h"

namespace tpuvp {

// One direction of the link between a chip and its host. Transfers are cut into packets and go
// one after the other. Every chip has such a link and an equal shard, so one stands for all.
class HostChannel {
 public:
  // Both must outlive the channel.
  HostChannel(const ChipConfig& chip, const Mesh& mesh) : chip_(chip), mesh_(mesh) {}

  // Queues a chip's shard of the tensor, to leave no earlier than `ready`.
  void Send(const TensorDeclaration& tensor, Cycle ready = 0);
  // When a signal arrives that follows all that has been sent.
  Cycle SignalArrival(Cycle ready = 0) const;

  // For a channel on which everything was ready at cycle 0.
  TransferRecord Total() const { return {bytes_, bytes_ > 0 ? SignalArrival() : 0}; }

 private:
  const ChipConfig& chip_;
  const Mesh& mesh_;
  const Clock clock_{chip_.core.clock_mhz};
  int64_t bytes_ = 0;
  Cycle free_at_ = 0;
};

}  // namespace tpuvp
