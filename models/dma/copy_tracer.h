#pragma once

#include <string>

#include "models/dma/copy_plan.h"
#include "models/ici/messages.h"
#include "models/memory/memory_sockets.h"

namespace tpuvp {

// Describes a DMA engine's work as transactions of the memories, for a waveform.
class CopyTracer {
 public:
  CopyTracer(MemorySockets& sockets, int core) : sockets_(sockets), core_(core) {}

  // One for each end that is not empty.
  TracedAccesses OfCopy(const CopyPlan& plan, QueueId queue, int destination_core) const;
  // The plan has only the end on this chip.
  TracedAccesses OfGranule(const CopyPlan& plan, const Granule& granule) const;

 private:
  std::string InitiatorNamed(const std::string& name) const;

  MemorySockets& sockets_;
  int core_;
};

}  // namespace tpuvp
