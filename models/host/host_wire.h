#pragma once

#include <algorithm>
#include <cstdint>

#include "models/arch/chip/tables/host_link.h"
#include "models/kernel/cycle.h"
#include "support/arithmetic.h"

namespace tpuvp {

// One direction of a host link. Transfers are cut into packets, and go one after the other. It
// needs no kernel.
class HostWire {
 public:
  // Both must outlive the wire.
  HostWire(const HostLinkConfig& config, const Clock& clock) : config_(config), clock_(clock) {}

  // The next transfer starts in this cycle, or when the wire is free.
  void Begin(Cycle ready) {
    start_ = free_cycle_ = std::max(free_cycle_, ready);
    bytes_ = 0;
  }
  // Fractions of a cycle add up over a transfer.
  void Carry(int64_t bytes) {
    bytes_ += bytes;
    const int64_t headers = CeilDiv(bytes_, config_.packet_payload_bytes);
    const auto wire_bytes = static_cast<double>(bytes_ + headers * config_.packet_header_bytes);
    free_cycle_ = start_ + clock_.CyclesInNs(wire_bytes / config_.bandwidth_gb_s);
  }
  // A memory has kept the transfer from going on before this cycle.
  void HoldUntil(Cycle cycle) {
    if (cycle > free_cycle_) Begin(cycle);
  }
  void Renumber(Cycle origin) {
    free_cycle_ = Renumbered(free_cycle_, origin);
    Begin(0);
  }
  void Reset() { start_ = free_cycle_ = bytes_ = 0; }

  Cycle free_cycle() const { return free_cycle_; }
  Cycle latency_cycles() const { return clock_.CyclesInNs(config_.latency_ns); }
  // Of the last byte, and of a signal that follows it.
  Cycle arrival_cycle() const { return free_cycle_ + latency_cycles(); }

 private:
  const HostLinkConfig& config_;
  const Clock& clock_;
  Cycle start_ = 0;
  Cycle free_cycle_ = 0;
  int64_t bytes_ = 0;
};

}  // namespace tpuvp
