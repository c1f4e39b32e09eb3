#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "models/arch/isa/queues.h"
#include "models/dma/copy_rows.h"
#include "models/kernel/cycle.h"
#include "models/memory/bandwidth_shares.h"

namespace tpuvp {

// What a DMA engine or the host asks of the chip's host link.
struct HostCopy {
  bool to_host = false;
  int64_t bytes = 0;
  // It leaves no sooner. This may lie before the cycle in which the link hears of it.
  Cycle ready = 0;
  // Of the whole copy, on the chip's memories.
  PortDemands demands;
  // The link moves its end in the host's memory, and only shows the other in a waveform.
  DmaDescriptor descriptor = {};
  int core = 0;
  // Gives the bytes of a burst that is to go, or takes those of one that has come. It may throw
  // Fault, and wait for an external HBM. Without it the copy takes its time and moves nothing.
  std::function<void(StreamRange range, std::vector<uint8_t>& burst)> chip_end;
  // The scalar core will read what comes.
  bool steers = false;
  // Called, if set, no later than the cycle in which the last byte arrives, unless that has passed.
  // `error` is empty unless the copy has failed.
  std::function<void(Cycle arrival, const std::string& error)> on_end;
  Peer origin = kHostPeer;

  uint64_t sender() const { return origin; }
};

}  // namespace tpuvp
