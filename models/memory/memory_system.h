#pragma once

#include <array>
#include <memory>
#include <optional>
#include <systemc>
#include <tlm>

#include "models/memory/bandwidth_arbiter.h"
#include "models/memory/external_memory.h"
#include "models/memory/known_bytes.h"
#include "models/memory/memory_ports.h"
#include "models/memory/memory_target.h"

namespace tpuvp {

class HbmFlips;

// A chip's VMEMs, CMEM and HBM, and the arbiter of their ports.
class MemorySystem : public sc_core::sc_module {
 public:
  MemorySystem(const sc_core::sc_module_name& name, const Place& place, const ChipConfig& config,
               TraceScope chip_scope, const std::optional<ExternalHbm>& external_hbm = {});
  ~MemorySystem() override;

  // As MemoryTarget::AddSocket, for a memory that the chip has. `core` matters only for VMEM.
  tlm::tlm_target_socket<>& AddSocket(MemorySpace space, int core = 0);
  // Null unless the HBM is external, and then its socket is to be bound to it.
  ExternalMemory* external_hbm() const { return external_hbm_; }
  // The same, but null unless it takes Bursts.
  ExternalMemory* pipelined_hbm() const {
    return external_hbm_ != nullptr && external_hbm_->is_pipelined() ? external_hbm_ : nullptr;
  }
  // Null unless the plan has some for this chip. Whoever uses the HBM must tell it.
  HbmFlips* hbm_flips() const { return hbm_flips_.get(); }

  // What a timing-only run has in place of a memory's bytes. `core` matters only for VMEM.
  KnownBytes& KnownIn(MemorySpace space, int core = 0) {
    return space == MemorySpace::kVmem ? known_in_vmem_[core] : known_in_shared_;
  }

  const MemoryPorts& ports() const { return ports_; }
  BandwidthArbiter& arbiter() { return arbiter_; }
  const BandwidthArbiter& arbiter() const { return arbiter_; }

 private:
  MemoryPorts ports_;
  BandwidthArbiter arbiter_;
  std::array<std::unique_ptr<MemoryTarget>, 2> vmem_;
  std::unique_ptr<MemoryTarget> cmem_;
  std::unique_ptr<MemoryTarget> hbm_;
  std::unique_ptr<HbmFlips> hbm_flips_;
  std::array<KnownBytes, 2> known_in_vmem_;
  KnownBytes known_in_shared_;
  ExternalMemory* external_hbm_ = nullptr;
};

}  // namespace tpuvp
