#include "models/memory/memory_system.h"

#include <cassert>
#include <utility>

#include "models/arch/chip/chip_config.h"
#include "models/memory/hbm_flips.h"
#include "models/memory/memory.h"

namespace tpuvp {

MemorySystem::MemorySystem(const sc_core::sc_module_name& name, const Place& place,
                           const ChipConfig& config, TraceScope chip_scope,
                           const std::optional<ExternalHbm>& external_hbm)
    : sc_module(name), ports_(config), arbiter_("arbiter", place, chip_scope) {
  const auto make = [&](const char* memory_name, MemorySpace space, int core) {
    return std::make_unique<Memory>(memory_name, Place{place.run, place.chip, core}, space, ports_,
                                    arbiter_);
  };
  for (int core = 0; core < place.run->cores_per_chip; ++core) {
    vmem_.at(core) = make(core == 0 ? "vmem0" : "vmem1", MemorySpace::kVmem, core);
  }
  if (ports_.SizeOf(MemorySpace::kCmem) != 0) cmem_ = make("cmem", MemorySpace::kCmem, 0);
  if (!external_hbm) {
    auto hbm = make("hbm", MemorySpace::kHbm, 0);
    if (std::vector<FaultId> ids = FaultsAt(place, FaultKind::kHbmFlip); !ids.empty()) {
      hbm_flips_ =
          std::make_unique<HbmFlips>(*place.run->faults, std::move(ids), config.hbm,
                                     [this, memory = hbm.get()](uint64_t offset, uint8_t mask) {
                                       memory->Flip(offset, mask);
                                       known_in_shared_.Flip(kHbmBase + offset, mask);
                                     });
    }
    hbm_ = std::move(hbm);
  } else {
    auto external = std::make_unique<ExternalMemory>("hbm", *external_hbm);
    if (chip_scope) {
      external->socket.tap.emplace(chip_scope.Child("hbm").Child("sockets").Child("external"),
                                   place.run->clock, kHbmBase);
    }
    external_hbm_ = external.get();
    hbm_ = std::move(external);
  }
}

MemorySystem::~MemorySystem() = default;

tlm::tlm_target_socket<>& MemorySystem::AddSocket(MemorySpace space, int core) {
  assert(space != MemorySpace::kScalar && ports_.SizeOf(space) != 0);
  if (space == MemorySpace::kVmem) return vmem_.at(core)->AddSocket();
  return (space == MemorySpace::kCmem ? cmem_ : hbm_)->AddSocket();
}

}  // namespace tpuvp
