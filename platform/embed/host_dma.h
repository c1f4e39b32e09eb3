#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <tlm>

#include "models/arch/chip/tables/host_link.h"
#include "models/kernel/cycle.h"

namespace tpuvp {

struct HostCopy {
  bool to_host = false;
  uint64_t host_address = 0;
  uint64_t bytes = 0;
  // Takes a burst that has come, or gives one that is to go. May throw Fault.
  std::function<void(uint64_t offset, uint8_t* data, uint64_t bytes)> chip_end;
  // With the cause of a failure, or an empty text.
  std::function<void(const std::string& error)> on_end;
};

// Copies over the host link, in bursts that each take the longer of the link's time and the time
// that the host's memory takes.
class HostDma final : private tlm::tlm_bw_transport_if<> {
 public:
  using Socket = tlm::tlm_initiator_socket<32, tlm::tlm_base_protocol_types, 1,
                                           sc_core::SC_ZERO_OR_MORE_BOUND>;

  // All must outlive this.
  HostDma(Socket& host_memory, const HostLinkConfig& link, const Clock& clock);

  bool busy() const { return busy_; }
  // The engine must not be busy.
  void Start(HostCopy copy, Cycle cycle);
  // The copy ends with its current transaction, and calls nothing back.
  void Abandon();

 private:
  void Run(const HostCopy& copy, Cycle start, uint64_t epoch);
  void Transport(bool is_write, uint64_t address, uint8_t* data, uint64_t bytes);
  void WaitUntil(Cycle cycle) const;

  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& /*payload*/,
                                     tlm::tlm_phase& /*phase*/,
                                     sc_core::sc_time& /*delay*/) override {
    return tlm::TLM_COMPLETED;
  }
  void invalidate_direct_mem_ptr(sc_dt::uint64 /*first*/, sc_dt::uint64 /*last*/) override {}

  Socket& host_memory_;
  const HostLinkConfig& link_;
  const Clock& clock_;
  bool busy_ = false;
  uint64_t epoch_ = 0;
};

}  // namespace tpuvp
