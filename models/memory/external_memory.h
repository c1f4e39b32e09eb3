#pragma once

#include <memory>
#include <systemc>
#include <tlm>
#include <vector>

#include "models/memory/memory_target.h"

namespace tpuvp {

// Joins a chip's initiators into one standard socket, for a memory model that a user supplies. It
// passes on b_transport, DMI and transport_dbg, which are all that those initiators use.
class ExternalMemory final : public sc_core::sc_module,
                             public MemoryTarget,
                             private tlm::tlm_fw_transport_if<>,
                             private tlm::tlm_bw_transport_if<> {
 public:
  tlm::tlm_initiator_socket<> socket{"socket"};

  explicit ExternalMemory(const sc_core::sc_module_name& name);

  tlm::tlm_target_socket<>& AddSocket() override;

 private:
  using Payload = tlm::tlm_generic_payload;

  void b_transport(Payload& payload, sc_core::sc_time& delay) override;
  bool get_direct_mem_ptr(Payload& payload, tlm::tlm_dmi& dmi) override;
  unsigned transport_dbg(Payload& payload) override;
  void invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) override;
  tlm::tlm_sync_enum nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  tlm::tlm_sync_enum nb_transport_bw(Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;

  std::vector<std::unique_ptr<tlm::tlm_target_socket<>>> initiators_;
};

}  // namespace tpuvp
