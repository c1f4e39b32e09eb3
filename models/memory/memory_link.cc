#include "models/memory/memory_link.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/kernel/failure.h"
#include "models/memory/heap_payload.h"
#include "models/memory/memory_target.h"

namespace tpuvp {
namespace {

// A payload's length has 32 bits.
constexpr uint64_t kMaxPayloadBytes = uint64_t{1} << 30;

// For as much of the bytes as one can carry, in a call after which no target holds it.
class StackPayload final : private tlm::tlm_mm_interface, public tlm::tlm_generic_payload {
 public:
  StackPayload(MemoryAccess access, uint64_t offset, uint8_t* data, uint64_t bytes)
      : tlm_generic_payload(static_cast<tlm_mm_interface*>(this)) {
    acquire();
    set_command(access == MemoryAccess::kRead ? tlm::TLM_READ_COMMAND : tlm::TLM_WRITE_COMMAND);
    set_address(offset);
    set_data_ptr(data);
    set_data_length(std::min(bytes, kMaxPayloadBytes));
    set_streaming_width(get_data_length());
  }

 private:
  void free(tlm_generic_payload* /*payload*/) override {}
};

void CheckAnswer(const tlm::tlm_generic_payload& payload, uint64_t offset, const char* socket) {
  if (payload.is_response_ok()) return;
  throw Fault(fmt::format("the memory behind {} answered {} at offset {:#x}", socket,
                          payload.get_response_string(), offset));
}

}  // namespace

MemoryLink::MemoryLink(const char* name) : tlm_initiator_socket(name) { bind(grant_); }

uint8_t* MemoryLink::Direct(uint64_t offset, uint64_t bytes, MemoryAccess access) {
  if (!grant_.Covers(offset, bytes, access)) {
    StackPayload request(access, offset, nullptr, 0);
    request.set_extension(new DmiSpan(bytes));  // The payload frees it.
    tlm::tlm_dmi dmi;
    grant_.dmi = (*this)->get_direct_mem_ptr(request, dmi) ? dmi : tlm::tlm_dmi();
    if (!grant_.Covers(offset, bytes, access)) return nullptr;
  }
  return grant_.dmi.get_dmi_ptr() + (offset - grant_.dmi.get_start_address());
}

uint64_t MemoryLink::Debug(MemoryAccess access, uint64_t offset, uint8_t* data, uint64_t bytes) {
  uint64_t done = 0;
  while (done < bytes) {
    StackPayload payload(access, offset + done, data + done, bytes - done);
    const unsigned moved = (*this)->transport_dbg(payload);
    if (moved == 0) break;
    done += moved;
  }
  return done;
}

void MemoryLink::Blocking(MemoryAccess access, uint64_t offset, uint8_t* data, uint64_t bytes,
                          sc_core::sc_time& delay) {
  for (uint64_t done = 0; done < bytes; done += kMaxPayloadBytes) {
    const uint64_t part = std::min(bytes - done, kMaxPayloadBytes);
    const HeapPayload::Hold payload = HeapPayload::Make(access, offset + done, part);
    if (payload->is_write()) std::copy_n(data + done, part, payload->get_data_ptr());
    (*this)->b_transport(*payload, delay);
    CheckAnswer(*payload, offset + done, basename());
    if (payload->is_read()) std::copy_n(payload->get_data_ptr(), part, data + done);
  }
}

void MemoryLink::Immediate(MemoryAccess access, uint64_t offset, uint8_t* data, uint64_t bytes) {
  for (uint64_t done = 0; done < bytes; done += kMaxPayloadBytes) {
    StackPayload payload(access, offset + done, data + done, bytes - done);
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay;
    (*this)->nb_transport_fw(payload, phase, delay);
    CheckAnswer(payload, offset + done, basename());
  }
}

tlm::tlm_sync_enum MemoryLink::Grant::nb_transport_bw(tlm::tlm_generic_payload& /*payload*/,
                                                      tlm::tlm_phase& /*phase*/,
                                                      sc_core::sc_time& /*delay*/) {
  SC_REPORT_ERROR("tpuvp/memory_link", "a target did not complete nb_transport at once");
  return tlm::TLM_COMPLETED;
}

void MemoryLink::Grant::invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) {
  if (first <= dmi.get_end_address() && last >= dmi.get_start_address()) dmi.init();
}

bool MemoryLink::Grant::Covers(uint64_t offset, uint64_t bytes, MemoryAccess access) const {
  const bool allowed =
      access == MemoryAccess::kRead ? dmi.is_read_allowed() : dmi.is_write_allowed();
  return allowed && offset >= dmi.get_start_address() && offset <= dmi.get_end_address() &&
         (bytes == 0 || bytes - 1 <= dmi.get_end_address() - offset);
}

}  // namespace tpuvp
