#include "platform/system/host_port.h"

#include <algorithm>
#include <cstring>
#include <string>

#include "models/common/observer.h"
#include "models/memory/memory_system.h"
#include "platform/system/host_registers.h"

namespace tpuvp {

HostPort::HostPort(const sc_core::sc_module_name& name, const Place& place,
                   const ChipConfig& config, MemorySystem& memories,
                   const std::vector<std::unique_ptr<Core>>& cores)
    : Block(name, place),
      port("socket", [this](const PortAccess& access) { return Serve(access); }),
      cores_(cores) {
  const auto link = [&](const std::string& link_name, MemorySpace space, int core, uint64_t bytes) {
    TensorMemory& memory = memories_.emplace_back(TensorMemory{bytes});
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
    ScalarMemory& memory = cores_[core]->scalar().hart().memory;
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
    if (!is_write) std::memset(data, 0, bytes);
    return true;
  }
  const MemoryAccess access = is_write ? MemoryAccess::kWrite : MemoryAccess::kRead;
  return memory.link->Debug(access, offset, data, bytes) == bytes;
}

void HostPort::Start(Cycle cycle) {
  exited_ = false;
  running_cores_ = run().cores_per_chip;
  for (const std::unique_ptr<Core>& core : cores_) {
    core->scalar().on_exit = [this] {
      exited_ = --running_cores_ == 0;
      UpdateInterrupt();
    };
    core->scalar().Launch(cycle);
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
  interrupt.write(exited_ || !mailbox_.empty());
  return kNever;
}

bool HostPort::Serve(const PortAccess& access) {
  if (access.address < host::kRegisterBase) {
    return AccessMemory(static_cast<int>(access.address / host::kCoreWindowBytes),
                        access.address % host::kCoreWindowBytes, access.data, access.bytes,
                        access.is_write);
  }
  uint64_t value = 0;
  if (access.bytes != sizeof value) return false;
  if (access.is_write) {
    std::memcpy(&value, access.data, sizeof value);
    return !access.is_debug &&
           WriteRegister(access.address, value, CycleAfter(*this, access.delay) + 1);
  }
  if (!ReadRegister(access.address, access.is_debug, value)) return false;
  std::memcpy(access.data, &value, sizeof value);
  return true;
}

bool HostPort::WriteRegister(uint64_t address, uint64_t value, Cycle cycle) {
  if (address == host::kDoorbell) {
    const auto core = static_cast<uint16_t>(value >> 16);
    if (core >= run().cores_per_chip) return false;
    RingDoorbell(cycle, core, static_cast<SemaphoreId>(value), value >> 32);
    return true;
  }
  if (address != host::kControl) return false;
  if (value == host::kAcknowledge) {
    exited_ = false;
  } else if (value == host::kStart && running_cores_ == 0) {
    Start(cycle);
  } else if (value == host::kReset && running_cores_ == 0) {
    Reset();
  } else {
    return false;
  }
  UpdateInterrupt();
  return true;
}

bool HostPort::ReadRegister(uint64_t address, bool is_debug, uint64_t& value) {
  if (address == host::kStatus) {
    value = (running_cores_ > 0 ? host::kRunning : 0) | (exited_ ? host::kExited : 0) |
            (mailbox_.empty() ? 0 : host::kHasSignal);
    return true;
  }
  if (address != host::kMailbox) return false;
  if (mailbox_.empty()) return true;
  const HostSignal& signal = mailbox_.front();
  value = host::SignalWord(signal.core, signal.semaphore, signal.count);
  if (!is_debug) {
    mailbox_.pop_front();
    UpdateInterrupt();
  }
  return true;
}

void HostPort::Reset() {
  exited_ = false;
  mailbox_.clear();
  for (const std::unique_ptr<Core>& core : cores_) {
    core->scalar().hart().memory.Restore();
    core->sync().Reset();
  }
}

}  // namespace tpuvp
