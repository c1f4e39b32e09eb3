#pragma once

#include <memory>
#include <systemc>
#include <tlm>
#include <vector>

#include "models/memory/memory_target.h"
#include "models/memory/phased_socket.h"

namespace tpuvp {

// How an HBM model of the user's is driven.
struct ExternalHbm {
  // Bursts under way at once. With 0 it gets DMI or b_transport instead.
  uint32_t outstanding = 0;
  uint32_t burst_bytes = 0;
};

// Joins a chip's initiators into one standard socket, for a memory model that a user supplies. It
// passes on their b_transport, DMI and transport_dbg, and sends their Bursts.
class ExternalMemory final : public sc_core::sc_module,
                             public MemoryTarget,
                             private tlm::tlm_fw_transport_if<> {
 public:
  PhasedSocket socket;

  ExternalMemory(const sc_core::sc_module_name& name, const ExternalHbm& options);

  tlm::tlm_target_socket<>& AddSocket() override;

  bool is_pipelined() const { return options_.outstanding > 0; }
  // For a reset: all Bursts that wait throw Fault.
  void Abandon();

 private:
  friend class Bursts;
  using Payload = tlm::tlm_generic_payload;

  void b_transport(Payload& payload, sc_core::sc_time& delay) override;
  bool get_direct_mem_ptr(Payload& payload, tlm::tlm_dmi& dmi) override;
  unsigned transport_dbg(Payload& payload) override;
  tlm::tlm_sync_enum nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;

  const ExternalHbm options_;
  std::vector<std::unique_ptr<tlm::tlm_target_socket<>>> initiators_;
  uint64_t resets_ = 0;
  sc_core::sc_event abandoned_;
};

}  // namespace tpuvp
