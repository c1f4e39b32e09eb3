#pragma once

#include <memory>
#include <tlm>
#include <vector>

#include "models/kernel/block.h"
#include "models/memory/bandwidth_arbiter.h"
#include "models/memory/memory_ports.h"
#include "models/memory/memory_target.h"
#include "models/memory/sparse_storage.h"

namespace tpuvp {

// VMEM, CMEM or HBM as a TLM-2.0 target.
//
// A transaction moves its bytes when it is called. It then competes for the memory's port with the
// other transactions and the chip's copies, from the cycle after its annotated time, and is
// answered after the memory's latency. In a timing-only run the memory drops writes, reads as zeros
// and refuses DMI.
class Memory final : public Block, public MemoryTarget {
 public:
  // `place` names the core of a VMEM.
  Memory(const sc_core::sc_module_name& name, const Place& place, MemorySpace space,
         const MemoryPorts& ports, BandwidthArbiter& arbiter);
  ~Memory() override;

  tlm::tlm_target_socket<>& AddSocket() override;

  // Takes no time.
  void Flip(uint64_t offset, uint8_t mask) {
    if (!run().timing_only) *storage_.At(offset, 1) ^= mask;
  }

 private:
  class Socket;
  struct Request;

  Cycle Step(Cycle now) override;
  void Serve(Request& request, const sc_core::sc_time& delay);
  // Moves the bytes and sets the status. Returns those that took time.
  StridedBytes Execute(tlm::tlm_generic_payload& payload);
  void Move(MemoryAccess access, uint64_t offset, uint8_t* data, uint64_t bytes);
  void InvalidateDmi();
  bool GrantDmi(const tlm::tlm_generic_payload& request, tlm::tlm_dmi& dmi);
  unsigned Debug(tlm::tlm_generic_payload& payload);

  MemorySpace space_;
  const MemoryTiming& timing_;
  SparseStorage storage_;
  BandwidthArbiter::Client bandwidth_{"bandwidth", *this};
  uint8_t client_;
  std::vector<std::unique_ptr<Socket>> sockets_;
};

}  // namespace tpuvp
