#include "models/memory/memory_sockets.h"

namespace tpuvp {

void MemorySockets::Add(MemorySpace space, int core, const std::string& initiator,
                        const Transaction& transaction, TracedAccesses& accesses) {
  if (space == MemorySpace::kScalar) return;
  if (space != MemorySpace::kVmem) core = 0;
  const std::tuple key(space, core, initiator);
  auto place = sockets_.find(key);
  if (place == sockets_.end()) {
    place = sockets_.emplace(key, ScopeOf(space, core).Child("sockets").Child(initiator)).first;
  }
  if (!place->second) return;
  if (!accesses) accesses = std::make_shared<std::vector<TracedAccess>>();
  accesses->push_back({&place->second, transaction});
}

void MemorySockets::Abandon(uint64_t cycle) {
  for (auto& [key, socket] : sockets_) socket.Abandon(cycle);
}

void MemorySockets::Restart() {
  for (auto& [key, socket] : sockets_) socket.Restart();
}

TraceScope MemorySockets::ScopeOf(MemorySpace space, int core) const {
  if (space == MemorySpace::kHbm) return chip_scope_.Child("hbm");
  if (space == MemorySpace::kCmem) return chip_scope_.Child("cmem");
  return chip_scope_.Child("core", core).Child("vmem");
}

}  // namespace tpuvp
