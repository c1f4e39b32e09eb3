#pragma once

#include <cstdint>
#include <systemc>
#include <tlm>

#include "models/arch/isa/memory_map.h"
#include "models/memory/memory_timing.h"
#include "models/memory/sparse_storage.h"

namespace tpuvp {

// As on PCIe and AXI, no burst crosses a multiple of this in the host's addresses.
inline constexpr uint64_t kHostBurstBytes = 4096;

// What lies at the far end of a chip's host link: the memory of a user's platform, or else one of
// the chip's own that takes no time and starts as zeros.
class HostMemory {
 public:
  using Port = sc_core::sc_port_b<tlm::tlm_fw_transport_if<>>;

  explicit HostMemory(bool timing_only) : keeps_values_(!timing_only) {}

  // The port must outlive this, and may stay unbound.
  void UseExternal(Port& port) { external_ = &port; }
  bool is_external() const { return external_ != nullptr; }
  bool has_values() const { return keeps_values_ || is_external(); }

  // An external memory is called by b_transport, so from a thread. Throws Fault.
  void Move(MemoryAccess access, uint64_t address, uint8_t* data, uint64_t bytes);

 private:
  void Transport(MemoryAccess access, uint64_t address, uint8_t* data, uint64_t bytes);

  const bool keeps_values_;
  Port* external_ = nullptr;
  SparseStorage storage_{kHostBytes, [] {}};
};

}  // namespace tpuvp
