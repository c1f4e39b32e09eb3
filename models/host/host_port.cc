#include "models/host/host_port.h"

#include <string>

#include "models/kernel/observer.h"
#include "models/memory/hbm_flips.h"
#include "models/memory/memory_system.h"
#include "models/scalar/scalar_core.h"

namespace tpuvp {

HostPort::HostPort(const sc_core::sc_module_name& name, const Place& place,
                   const ChipConfig& config, MemorySystem& memories)
    : Block(name, place), flips_(memories.hbm_flips()) {
  const auto link = [&](const std::string& link_name, MemorySpace space, int core, uint64_t bytes) {
    TensorMemory& memory =
        memories_.emplace_back(TensorMemory{bytes, &memories.KnownIn(space, core)});
    if (bytes == 0) return;
    memory.link = std::make_unique<MemoryLink>(link_name.c_str());
    memory.link->bind(memories.AddSocket(space, core));
  };
  link("hbm", MemorySpace::kHbm, 0, config.hbm.size_mib << 20);
  link("cmem", MemorySpace::kCmem, 0, config.cmem.size_mib << 20);
  for (int core = 0; core < config.core.count; ++core) {
    link("vmem" + std::to_string(core), MemorySpace::kVmem, core, config.vmem.size_kib << 10);
  }
}

bool HostPort::AccessMemory(int core, uint64_t address, uint8_t* data, uint64_t bytes,
                            bool is_write) {
  const std::optional<MemorySpace> space = SpaceOf(address);
  if (!space || core < 0 || core >= run().cores_per_chip) return false;
  if (space == MemorySpace::kScalar) {
    ScalarMemory& memory = cores_[core]->hart().memory;
    if (!memory.Holds(address, bytes)) return false;
    is_write ? memory.Write(address, data, bytes) : memory.Read(address, data, bytes);
    return true;
  }

  const int index = space == MemorySpace::kVmem ? 2 + core : space == MemorySpace::kCmem;
  const TensorMemory& memory = memories_[index];
  const uint64_t offset = address - WindowOf(*space).base;
  if (offset > memory.size_bytes || bytes > memory.size_bytes - offset) return false;
  if (bytes == 0) return true;
  if (is_write && run().observer != nullptr) {
    run().observer->OnHostWrite(PeerOf(place().chip, core, run().cores_per_chip), address, bytes);
  }
  if (run().timing_only) {
    if (is_write) {
      memory.known->Forget({address, bytes});
      run().steering.ForEachPartOf(address, address + bytes, [&](uint64_t first, uint64_t end) {
        memory.known->Write(first, data + (first - address), end - first);
      });
    } else {
      memory.known->Read(address, data, bytes);
    }
    return true;
  }
  // The results pass through ECC too. What a debugger reads during the run must leave no trace.
  if (flips_ != nullptr && space == MemorySpace::kHbm && !is_write && running_cores_ == 0) {
    flips_->Read(offset, bytes, {flips_->now()});
  }
  const MemoryAccess access = is_write ? MemoryAccess::kWrite : MemoryAccess::kRead;
  return memory.link->Debug(access, offset, data, bytes) == bytes;
}

void HostPort::Start(Cycle cycle) {
  running_cores_ = run().cores_per_chip;
  for (ScalarCore* core : cores_) {
    core->on_exit = [this] {
      if (--running_cores_ == 0 && on_exit) on_exit();
    };
    core->Launch(cycle);
  }
}

void HostPort::RingDoorbell(Cycle cycle, int core, SemaphoreId semaphore, uint32_t count) {
  to_cores.Send({{++doorbells_, kHostPeer}, 0, kThisCore, count, semaphore}, cycle, core);
}

Cycle HostPort::Step(Cycle now) {
  while (from_cores.inbox().HasDue(now)) {
    const SyncRequest signal = from_cores.inbox().Pop();
    mailbox_.push_back(
        {now, place().chip, run().CoreOf(signal.origin.core), signal.semaphore, signal.count});
    if (on_signal) on_signal();
  }
  return kNever;
}

}  // namespace tpuvp
