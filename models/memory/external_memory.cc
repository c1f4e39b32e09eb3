#include "models/memory/external_memory.h"

#include <fmt/core.h>

namespace tpuvp {

ExternalMemory::ExternalMemory(const sc_core::sc_module_name& name, const ExternalHbm& options)
    : sc_module(name), socket("socket", options.outstanding), options_(options) {
  socket.on_invalidate_dmi = [this](uint64_t first, uint64_t last) {
    for (const auto& initiator : initiators_) (*initiator)->invalidate_direct_mem_ptr(first, last);
  };
}

void ExternalMemory::Abandon() {
  socket.Abandon();
  ++resets_;
  abandoned_.notify(sc_core::SC_ZERO_TIME);
}

tlm::tlm_target_socket<>& ExternalMemory::AddSocket() {
  const std::string name = fmt::format("{}_socket{}", basename(), initiators_.size());
  initiators_.push_back(std::make_unique<tlm::tlm_target_socket<>>(name.c_str()));
  initiators_.back()->bind(static_cast<tlm::tlm_fw_transport_if<>&>(*this));
  return *initiators_.back();
}

void ExternalMemory::b_transport(Payload& payload, sc_core::sc_time& delay) {
  if (socket.tap) {
    socket.tap->BeginRequest(payload);
    socket.tap->EndRequest(sc_core::SC_ZERO_TIME);
  }
  socket->b_transport(payload, delay);
  if (socket.tap) socket.tap->BeginResponse(delay);
}

bool ExternalMemory::get_direct_mem_ptr(Payload& payload, tlm::tlm_dmi& dmi) {
  return socket->get_direct_mem_ptr(payload, dmi);
}

unsigned ExternalMemory::transport_dbg(Payload& payload) { return socket->transport_dbg(payload); }

tlm::tlm_sync_enum ExternalMemory::nb_transport_fw(Payload& payload, tlm::tlm_phase& /*phase*/,
                                                   sc_core::sc_time& /*delay*/) {
  payload.set_response_status(tlm::TLM_COMMAND_ERROR_RESPONSE);
  return tlm::TLM_COMPLETED;
}

}  // namespace tpuvp
