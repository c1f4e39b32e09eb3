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
  known_cycle_ = cycle;
  is_transferring_ = true;
  ShowPhases();
}

void SocketProbe::EndTransfer(uint64_t cycle) {
  --untransferred_;
  ++uncompleted_;
  known_cycle_ = cycle;
  is_transferring_ = false;
  ShowPhases();
}

void SocketProbe::Complete(uint64_t cycle) {
  --uncompleted_;
  outstanding_.Add(cycle, -1);
  completion_cycles_.insert(cycle);
  ShowPhases();
}

void SocketProbe::Abandon(uint64_t cycle) {
  outstanding_.Add(cycle, -std::exchange(untransferred_, 0));
  if (!std::exchange(is_transferring_, false)) return;
  known_cycle_ = cycle;
  ShowPhases();
}

// The phase at a completion is set ahead, and set again whenever more is known.
void SocketProbe::ShowPhases() {
  std::set<uint64_t>& completions = completion_cycles_;
  completions.erase(completions.begin(), completions.upper_bound(known_cycle_));
  const auto show = [&](uint64_t cycle) {
    const bool awaits = uncompleted_ > 0 || completions.upper_bound(cycle) != completions.end();
    const SocketPhase resting = awaits ? SocketPhase::kLatency : SocketPhase::kIdle;
    phase_.Set(cycle, is_transferring_ ? SocketPhase::kTransfer : resting);
  };
  show(known_cycle_);
  for (const uint64_t cycle : completions) show(cycle);
}

}  // namespace tpuvp
