#pragma once

#include <cstdint>
#include <functional>
#include <tlm>

namespace tpuvp {

struct PortAccess {
  uint64_t address = 0;
  uint8_t* data = nullptr;
  uint64_t bytes = 0;
  bool is_write = false;
  // By transport_dbg, so it must have no effect beyond moving the bytes.
  bool is_debug = false;
  // When the initiator means it to happen, from the kernel's time.
  sc_core::sc_time delay;
  const tlm::tlm_generic_payload* payload = nullptr;

  bool IsEnabled(uint64_t byte) const {
    const uint8_t* enables = is_debug ? nullptr : payload->get_byte_enable_ptr();
    return enables == nullptr || enables[byte % payload->get_byte_enable_length()] != 0;
  }
};

enum class ByteEnables : uint8_t { kRefused, kHonoured };

// A base-protocol target that completes every transaction at once, and grants no DMI. It refuses
// streaming.
class MemoryPort final : private tlm::tlm_fw_transport_if<> {
 public:
  // Returns false for an address error.
  using Handler = std::function<bool(const PortAccess&)>;

  MemoryPort(const char* name, Handler handler, ByteEnables byte_enables = ByteEnables::kRefused);

  tlm::tlm_target_socket<32, tlm::tlm_base_protocol_types, 1, sc_core::SC_ZERO_OR_MORE_BOUND>
      socket;

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override;
  tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi) override;
  unsigned int transport_dbg(tlm::tlm_generic_payload& payload) override;
  tlm::tlm_response_status Serve(tlm::tlm_generic_payload& payload, const sc_core::sc_time& delay);

  Handler handler_;
  ByteEnables byte_enables_;
};

}  // namespace tpuvp
