#include "models/kernel/memory_port.h"

#include <utility>

namespace tpuvp {
namespace {

PortAccess AccessOf(const tlm::tlm_generic_payload& payload, bool is_debug,
                    const sc_core::sc_time& delay) {
  return {payload.get_address(),
          payload.get_data_ptr(),
          payload.get_data_length(),
          payload.is_write(),
          is_debug,
          delay,
          &payload};
}

}  // namespace

MemoryPort::MemoryPort(const char* name, Handler handler, ByteEnables byte_enables)
    : socket(name), handler_(std::move(handler)), byte_enables_(byte_enables) {
  socket.bind(static_cast<tlm::tlm_fw_transport_if<>&>(*this));
}

tlm::tlm_response_status MemoryPort::Serve(tlm::tlm_generic_payload& payload,
                                           const sc_core::sc_time& delay) {
  if (payload.get_byte_enable_ptr() != nullptr &&
      (byte_enables_ == ByteEnables::kRefused || payload.get_byte_enable_length() == 0)) {
    return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
  }
  if (payload.get_streaming_width() < payload.get_data_length()) {
    return tlm::TLM_BURST_ERROR_RESPONSE;
  }
  if (payload.get_command() == tlm::TLM_IGNORE_COMMAND) return tlm::TLM_OK_RESPONSE;
  return handler_(AccessOf(payload, /*is_debug=*/false, delay)) ? tlm::TLM_OK_RESPONSE
                                                                : tlm::TLM_ADDRESS_ERROR_RESPONSE;
}

void MemoryPort::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  payload.set_response_status(Serve(payload, delay));
}

tlm::tlm_sync_enum MemoryPort::nb_transport_fw(tlm::tlm_generic_payload& payload,
                                               tlm::tlm_phase& phase, sc_core::sc_time& delay) {
  // No transaction stays open, so any other phase is an ignorable one.
  if (phase != tlm::BEGIN_REQ) return tlm::TLM_ACCEPTED;
  b_transport(payload, delay);
  return tlm::TLM_COMPLETED;
}

bool MemoryPort::get_direct_mem_ptr(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_dmi& dmi) {
  // The range and the kinds of access for which the refusal holds.
  dmi.init();
  dmi.allow_read_write();
  return false;
}

unsigned int MemoryPort::transport_dbg(tlm::tlm_generic_payload& payload) {
  if (payload.get_command() == tlm::TLM_IGNORE_COMMAND) return 0;
  return handler_(AccessOf(payload, /*is_debug=*/true, sc_core::SC_ZERO_TIME))
             ? payload.get_data_length()
             : 0;
}

}  // namespace tpuvp
