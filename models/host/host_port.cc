#include "models/host/host_port.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <utility>

#include "models/kernel/observer.h"
#include "models/memory/bursts.h"
#include "models/memory/hbm_flips.h"
#include "models/memory/memory_system.h"
#include "models/scalar/scalar_core.h"

namespace tpuvp {

HostPort::HostPort(const sc_core::sc_module_name& name, const Place& place,
                   const ChipConfig& config, MemorySystem& memories, TraceScope chip_scope)
    : Block(name, place),
      ports_(memories.ports()),
      pipelined_hbm_(memories.pipelined_hbm()),
      flips_(memories.hbm_flips()),
      link_("link", place, config.host_link, memories, chip_scope) {
  to_link_.bind(link_.copies);
  const auto link = [&](const std::string& link_name, MemorySpace space, int core, uint64_t bytes) {
    TensorMemory& memory =
        memories_.emplace_back(TensorMemory{bytes, &memories.KnownIn(space, core)});
    if (bytes == 0 || run().timing_only) return;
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
  const MemoryAccess access = is_write ? MemoryAccess::kWrite : MemoryAccess::kRead;
  if (IsOnHost(address)) {
    const uint64_t offset = address - kHostBase;
    if (link_.memory().is_external() || bytes > kHostBytes - offset) return false;
    link_.memory().Move(access, offset, data, bytes);
    return true;
  }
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
  return memory.link->Debug(access, offset, data, bytes) == bytes;
}

void HostPort::Transfer(const HostTransfer& transfer) {
  // With no part, a signal still crosses the link.
  const size_t count = std::max<size_t>(transfer.parts.size(), 1);
  for (size_t i = 0; i < count; ++i) {
    const auto part = transfer.parts.empty() ? HostTransfer::Part{} : transfer.parts[i];
    HostCopy copy{transfer.to_host, static_cast<int64_t>(part.bytes), transfer.ready};
    copy.descriptor = {kHostBase, kHostBase, part.bytes};
    SetChipEnd(copy, 0, part.address);
    if (i + 1 == count) {
      copy.on_end = [this, transfer](Cycle arrival, const std::string& /*error*/) {
        EndTransfer(transfer, arrival);
      };
    }
    Copy(std::move(copy));
  }
}

void HostPort::EndTransfer(const HostTransfer& transfer, Cycle arrival) {
  HostSignal end{arrival, place().chip};
  end.kind = transfer.to_host ? HostSignal::Kind::kReachedHost : HostSignal::Kind::kReachedChip;
  if (transfer.doorbell != kNoSemaphore) {
    end.cycle = std::max(arrival, now() + 1);
    for (int core = 0; core < run().cores_per_chip; ++core) {
      RingDoorbell(end.cycle, core, transfer.doorbell, 1);
    }
  }
  Post(end);
}

void HostPort::Copy(HostCopy copy, int core, uint64_t address) {
  SetChipEnd(copy, core, address);
  copy.chip_end = [this, core, address, is_write = !copy.to_host](StreamRange range,
                                                                  std::vector<uint8_t>& burst) {
    MoveBurst(core, address + range.offset, burst, is_write);
  };
  Copy(std::move(copy));
}

void HostPort::Copy(HostCopy copy) {
  const Cycle cycle = std::max(copy.ready, now() + 1);
  to_link_.Send(std::move(copy), cycle);
}

void HostPort::SetChipEnd(HostCopy& copy, int core, uint64_t address) const {
  const MemoryWindow* window = WindowAt(address);
  // A copy that does not lie in a memory will fail.
  if (window == nullptr || core >= run().cores_per_chip || copy.bytes == 0 ||
      static_cast<uint64_t>(copy.bytes) > ports_.SizeOf(window->space) ||
      (window->space == MemorySpace::kHbm && pipelined_hbm_ != nullptr)) {
    return;
  }
  (copy.to_host ? copy.descriptor.source : copy.descriptor.destination) = address;
  copy.core = core;
  const MemoryAccess access = copy.to_host ? MemoryAccess::kRead : MemoryAccess::kWrite;
  const StridedBytes bytes{static_cast<int64_t>(address - window->base), copy.bytes};
  copy.demands.Add(MemoryPorts::PortOf(window->space, core, access),
                   ports_.TimingOf(window->space).BusyCycles(access, bytes));
}

void HostPort::MoveBurst(int core, uint64_t address, std::vector<uint8_t>& burst, bool is_write) {
  const uint64_t offset = address - kHbmBase;
  if (pipelined_hbm_ != nullptr && SpaceOf(address) == MemorySpace::kHbm &&
      offset + burst.size() <= ports_.SizeOf(MemorySpace::kHbm)) {
    Bursts bursts;
    bursts.Post(*pipelined_hbm_, is_write ? MemoryAccess::kWrite : MemoryAccess::kRead, offset,
                burst.data(), burst.size());
    bursts.Drain();
    if (!run().timing_only) return;
  }
  if (AccessMemory(core, address, burst.data(), burst.size(), is_write)) return;
  throw Fault(fmt::format("no memory of the chip has {} bytes at {:#x}", burst.size(), address));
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
    Post({now, place().chip, run().CoreOf(signal.origin.core), signal.semaphore, signal.count});
  }
  return kNever;
}

void HostPort::Post(const HostSignal& signal) {
  mailbox_.push_back(signal);
  if (on_signal) on_signal();
}

}  // namespace tpuvp
