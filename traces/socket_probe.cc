#include "traces/socket_probe.h"

#include <utility>

namespace tpuvp {
namespace {

enum class SocketPhase : uint8_t { kIdle, kTransfer, kLatency };

}  // namespace

SocketProbe::SocketProbe(TraceScope scope)
    : direction_(scope.State("direction", {"none", "read", "write", "signal"})),
      address_(scope.Number("address", 64)),
      length_(scope.Number("length", 64)),
      phase_(scope.State("phase", {"idle", "transfer", "latency"})),
      count_(scope.Number("count", 32)),
      outstanding_(scope.Number("outstanding", 32)) {}

void SocketProbe::Issue(uint64_t cycle) {
  ++untransferred_;
  outstanding_.Add(cycle, 1);
}

void SocketProbe::BeginTransfer(uint64_t cycle, const Transaction& transaction) {
  direction_.Set(cycle, transaction.direction);
  address_.Set(cycle, transaction.address);
  length_.Set(cycle, transaction.length_bytes);
  count_.Add(cycle, 1);
  is_transferring_ = true;
  ShowPhasesFrom(cycle);
}

void SocketProbe::EndTransfer(uint64_t cycle, uint64_t completion_cycle) {
  --untransferred_;
  outstanding_.Add(completion_cycle, -1);
  completion_cycles_.insert(completion_cycle);
  is_transferring_ = false;
  ShowPhasesFrom(cycle);
}

void SocketProbe::Abandon(uint64_t cycle) {
  outstanding_.Add(cycle, -std::exchange(untransferred_, 0));
  is_transferring_ = false;
  ShowPhasesFrom(cycle);
}

// Nothing calls at a completion, so its phase is set ahead, and set again whenever more is known.
void SocketProbe::ShowPhasesFrom(uint64_t cycle) {
  completion_cycles_.erase(completion_cycles_.begin(), completion_cycles_.upper_bound(cycle));
  const uint64_t idle_cycle = completion_cycles_.empty() ? cycle : *completion_cycles_.rbegin();
  const auto show = [&](uint64_t at) {
    const SocketPhase resting = at < idle_cycle ? SocketPhase::kLatency : SocketPhase::kIdle;
    phase_.Set(at, is_transferring_ ? SocketPhase::kTransfer : resting);
  };
  show(cycle);
  for (const uint64_t completion_cycle : completion_cycles_) show(completion_cycle);
}

}  // namespace tpuvp
