#pragma once

#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "models/arch/isa/memory_map.h"
#include "traces/socket_probe.h"

namespace tpuvp {

// What one transfer does at one memory.
struct TracedAccess {
  SocketProbe* socket;
  Transaction transaction;
};
// Null unless a waveform shows some.
using TracedAccesses = std::shared_ptr<std::vector<TracedAccess>>;

// The probes of a chip's memories, with a socket for each initiator from its first access.
class MemorySockets {
 public:
  explicit MemorySockets(TraceScope chip_scope) : chip_scope_(chip_scope) {}

  // Adds the access if its socket is shown. Scalar memory has none. `core` is a VMEM's.
  void Add(MemorySpace space, int core, const std::string& initiator,
           const Transaction& transaction, TracedAccesses& accesses);
  void Abandon(uint64_t cycle);
  void Restart();

 private:
  TraceScope ScopeOf(MemorySpace space, int core) const;

  TraceScope chip_scope_;
  std::map<std::tuple<MemorySpace, int, std::string>, SocketProbe> sockets_;
};

}  // namespace tpuvp
