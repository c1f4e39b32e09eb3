#pragma once

#include <cstdint>
#include <tlm>

#include "models/memory/memory_timing.h"

namespace tpuvp {

// A base-protocol initiator socket to one memory, which keeps its DMI grant.
class MemoryLink final : public tlm::tlm_initiator_socket<> {
 public:
  explicit MemoryLink(const char* name);

  // The host address of the byte at `offset`, if one grant covers all the bytes; otherwise null. It
  // is good until the caller returns to the kernel, or asks the same memory for bytes that it has
  // not asked for before.
  uint8_t* Direct(uint64_t offset, uint64_t bytes, MemoryAccess access);

  // Takes no time. Returns the number of bytes moved.
  uint64_t Debug(MemoryAccess access, uint64_t offset, uint8_t* data, uint64_t bytes);

  // These two throw Fault unless the target answers OK.
  // From a thread. Adds to `delay`, as b_transport does.
  void Blocking(MemoryAccess access, uint64_t offset, uint8_t* data, uint64_t bytes,
                sc_core::sc_time& delay);
  // For a target that completes nb_transport at once.
  void Immediate(MemoryAccess access, uint64_t offset, uint8_t* data, uint64_t bytes);

 private:
  struct Grant final : tlm::tlm_bw_transport_if<> {
    tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                       sc_core::sc_time& delay) override;
    void invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) override;
    bool Covers(uint64_t offset, uint64_t bytes, MemoryAccess access) const;

    tlm::tlm_dmi dmi;
  };

  Grant grant_;
};

}  // namespace tpuvp
