#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <tlm>
#include <vector>

#include "models/memory/memory_timing.h"

namespace tpuvp {

// A payload that lives, with its data, until its last holder releases it. TLM-2.0 lets a target or
// an interconnect hold one long after the response.
class HeapPayload final : private tlm::tlm_mm_interface, public tlm::tlm_generic_payload {
 public:
  struct Releaser {
    void operator()(HeapPayload* payload) const { payload->release(); }
  };
  using Hold = std::unique_ptr<HeapPayload, Releaser>;

  static Hold Make(MemoryAccess access, uint64_t address, uint32_t bytes) {
    return Hold(new HeapPayload(access, address, bytes));
  }

  void EnableOnly(uint32_t first, uint32_t bytes) {
    enables_.assign(data_.size(), TLM_BYTE_DISABLED);
    std::fill_n(enables_.begin() + first, bytes, TLM_BYTE_ENABLED);
    set_byte_enable_ptr(enables_.data());
    set_byte_enable_length(enables_.size());
  }

 private:
  HeapPayload(MemoryAccess access, uint64_t address, uint32_t bytes)
      : tlm_generic_payload(static_cast<tlm_mm_interface*>(this)), data_(bytes) {
    acquire();
    set_command(access == MemoryAccess::kRead ? tlm::TLM_READ_COMMAND : tlm::TLM_WRITE_COMMAND);
    set_address(address);
    set_data_ptr(data_.data());
    set_data_length(bytes);
    set_streaming_width(bytes);
  }

  void free(tlm_generic_payload* /*payload*/) override { delete this; }

  std::vector<uint8_t> data_;
  std::vector<uint8_t> enables_;
};

}  // namespace tpuvp
