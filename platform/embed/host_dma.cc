#include "platform/embed/host_dma.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "models/kernel/failure.h"
#include "support/arithmetic.h"

namespace tpuvp {
namespace {

// As on PCIe and AXI, no burst crosses a multiple of this in the host's addresses.
constexpr uint64_t kBurstBytes = 4096;

}  // namespace

HostDma::HostDma(Socket& host_memory, const HostLinkConfig& link, const Clock& clock)
    : host_memory_(host_memory), link_(link), clock_(clock) {
  host_memory.bind(static_cast<tlm::tlm_bw_transport_if<>&>(*this));
}

// Each copy has a thread of its own, since an abandoned one may still be held in b_transport.
void HostDma::Start(HostCopy copy, Cycle cycle) {
  busy_ = true;
  sc_core::sc_spawn([this, copy = std::move(copy), cycle, epoch = epoch_] {
    std::string error;
    try {
      Run(copy, cycle, epoch);
    } catch (const Fault& fault) {
      error = fault.what();
    }
    if (epoch != epoch_) return;
    busy_ = false;
    copy.on_end(error);
  });
}

void HostDma::Abandon() {
  busy_ = false;
  ++epoch_;
}

void HostDma::Run(const HostCopy& copy, Cycle start, uint64_t epoch) {
  std::array<uint8_t, kBurstBytes> burst{};
  // Fractions of a cycle add up from `start`, which moves whenever the memory is the slower.
  double link_ns = 0;
  WaitUntil(start);
  for (uint64_t done = 0; done < copy.bytes && epoch == epoch_;) {
    const uint64_t address = copy.host_address + done;
    const uint64_t bytes = std::min(copy.bytes - done, kBurstBytes - address % kBurstBytes);
    if (copy.to_host) copy.chip_end(done, burst.data(), bytes);
    Transport(copy.to_host, address, burst.data(), bytes);
    if (epoch != epoch_) return;
    if (!copy.to_host) copy.chip_end(done, burst.data(), bytes);
    done += bytes;

    const int64_t packets = CeilDiv(static_cast<int64_t>(bytes), link_.packet_payload_bytes);
    link_ns +=
        static_cast<double>(bytes + packets * link_.packet_header_bytes) / link_.bandwidth_gb_s;
    if (clock_.Now() > start + clock_.CyclesInNs(link_ns)) {
      start = clock_.Now();
      link_ns = 0;
    }
    WaitUntil(start + clock_.CyclesInNs(link_ns));
  }
  if (epoch == epoch_) WaitUntil(clock_.Now() + clock_.CyclesInNs(link_.latency_ns));
}

void HostDma::Transport(bool is_write, uint64_t address, uint8_t* data, uint64_t bytes) {
  if (host_memory_.size() == 0) throw Fault("the socket host_memory is not bound");
  tlm::tlm_generic_payload payload;
  payload.set_command(is_write ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND);
  payload.set_address(address);
  payload.set_data_ptr(data);
  payload.set_data_length(bytes);
  payload.set_streaming_width(bytes);
  sc_core::sc_time delay;
  host_memory_->b_transport(payload, delay);
  if (delay != sc_core::SC_ZERO_TIME) sc_core::wait(delay);
  if (payload.is_response_ok()) return;
  throw Fault(fmt::format("the host's memory answered {} at {:#x}", payload.get_response_string(),
                          address));
}

void HostDma::WaitUntil(Cycle cycle) const {
  const uint64_t now_ticks = sc_core::sc_time_stamp().value();
  const uint64_t ticks = clock_.TicksAt(cycle);
  if (ticks > now_ticks) sc_core::wait(sc_core::sc_time::from_value(ticks - now_ticks));
}

}  // namespace tpuvp
