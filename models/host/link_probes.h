#pragma once

#include "models/dma/host_copy.h"
#include "models/memory/memory_sockets.h"

namespace tpuvp {

// What a waveform shows of one direction of a host link.
class LinkProbes {
 public:
  LinkProbes(TraceScope chip_scope, bool to_host, MemorySockets& memories);

  // The burst has the wire from `start` to `end`. Returns what it does at the chip's memory.
  TracedAccesses OnBurst(const HostCopy& copy, StreamRange range, Cycle start, Cycle end,
                         Cycle arrival);
  void Restart() { socket_.Restart(); }

 private:
  const char* const name_;
  MemorySockets& memories_;
  StateProbe state_;
  NumberProbe sent_;
  SocketProbe socket_;
};

}  // namespace tpuvp
