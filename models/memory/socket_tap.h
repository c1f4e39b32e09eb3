#pragma once

#include <cstdint>
#include <tlm>
#include <utility>

#include "models/kernel/cycle.h"
#include "traces/socket_probe.h"

namespace tpuvp {

// Shows the phases of a base-protocol socket in a waveform: `transfer` lasts from BEGIN_REQ to
// END_REQ, and `latency` from there to BEGIN_RESP.
class SocketTap {
 public:
  // `base` is the chip's address of the target's address 0.
  SocketTap(TraceScope scope, const Clock& clock, uint64_t base)
      : probe_(scope), clock_(clock), base_(base) {}

  void BeginRequest(const tlm::tlm_generic_payload& payload) {
    using Direction = Transaction::Direction;
    const Cycle now = clock_.Now();
    // Each job counts its cycles from 0.
    if (std::exchange(request_cycle_, now) > now) probe_.Restart();
    probe_.Issue(now);
    probe_.BeginTransfer(now, {payload.is_write() ? Direction::kWrite : Direction::kRead,
                               base_ + payload.get_address(), payload.get_data_length()});
  }
  void EndRequest(const sc_core::sc_time& delay) { probe_.EndTransfer(CycleAfter(delay)); }
  void BeginResponse(const sc_core::sc_time& delay) { probe_.Complete(CycleAfter(delay)); }

 private:
  Cycle CycleAfter(const sc_core::sc_time& delay) const {
    return clock_.CycleAt((sc_core::sc_time_stamp() + delay).value());
  }

  SocketProbe probe_;
  const Clock& clock_;
  uint64_t base_;
  Cycle request_cycle_ = 0;
};

}  // namespace tpuvp
