#include "models/memory/external_memory.h"

#include <fmt/core.h>

namespace tpuvp {

ExternalMemory::ExternalMemory(const sc_core::sc_module_name& name) : sc_module(name) {
  socket.bind(static_cast<tlm::tlm_bw_transport_if<>&>(*this));
}

tlm::tlm_target_socket<>& ExternalMemory::AddSocket() {
  const std::string name = fmt::format("{}_socket{}", basename(), initiators_.size());
  initiators_.push_back(std::make_unique<tlm::tlm_target_socket<>>(name.c_str()));
  initiators_.back()->bind(static_cast<tlm::tlm_fw_transport_if<>&>(*this));
  return *initiators_.back();
}

void ExternalMemory::b_transport(Payload& payload, sc_core::sc_time& delay) {
  socket->b_transport(payload, delay);
}

bool ExternalMemory::get_direct_mem_ptr(Payload& payload, tlm::tlm_dmi& dmi) {
  return socket->get_direct_mem_ptr(payload, dmi);
}

unsigned ExternalMemory::transport_dbg(Payload& payload) { return socket->transport_dbg(payload); }

void ExternalMemory::invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) {
  for (const auto& initiator : initiators_) (*initiator)->invalidate_direct_mem_ptr(first, last);
}

tlm::tlm_sync_enum ExternalMemory::nb_transport_fw(Payload& payload, tlm::tlm_phase& /*phase*/,
                                                   sc_core::sc_time& /*delay*/) {
  payload.set_response_status(tlm::TLM_COMMAND_ERROR_RESPONSE);
  return tlm::TLM_COMPLETED;
}

tlm::tlm_sync_enum ExternalMemory::nb_transport_bw(Payload& /*payload*/, tlm::tlm_phase& /*phase*/,
                                                   sc_core::sc_time& /*delay*/) {
  SC_REPORT_ERROR(name(), "nb_transport_bw was called, but no nb_transport_fw was");
  return tlm::TLM_COMPLETED;
}

}  // namespace tpuvp
