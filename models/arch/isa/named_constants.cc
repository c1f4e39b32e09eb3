#include "models/arch/isa/named_constants.h"

#include <fmt/core.h>

#include "models/arch/isa/memory_map.h"
#include "models/arch/isa/units.h"
#include "support/spelling.h"

namespace tpuvp {

std::vector<NamedConstant> NamedConstants() {
  std::vector<NamedConstant> constants = {
      {"VMEM_BASE", kVmemBase, "The first byte of this core's VMEM"},
      {"CMEM_BASE", kCmemBase, "The first byte of the chip's CMEM"},
      {"HBM_BASE", kHbmBase, "The first byte of the chip's HBM"},
      {"PEER_HOST", kHostPeer, "The host, as the peer of a signal"},
      {"PEER_SHIFT", kPeerShift, "tpu.signal takes `peer << PEER_SHIFT` plus the semaphore"},
  };
  for (const UnitInfo& unit : kUnits) {
    constants.push_back({"QUEUE_" + UpperCase(QueueName(unit.first_queue)), unit.first_queue,
                         fmt::format("Names {}{}", unit.queue_text,
                                     unit.has_several_queues() ? "; the others follow" : "")});
  }
  return constants;
}

}  // namespace tpuvp
