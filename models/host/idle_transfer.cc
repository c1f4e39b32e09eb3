#include "models/host/idle_transfer.h"

#include <cmath>

#include "models/host/host_wire.h"
#include "models/memory/memory_ports.h"

namespace tpuvp {

Cycle IdleTransferCycles(const HostTransfer& transfer, const ChipConfig& chip) {
  const Clock clock(chip.core.clock_mhz);
  const MemoryPorts ports(chip);
  const MemoryAccess access = transfer.to_host ? MemoryAccess::kRead : MemoryAccess::kWrite;
  HostWire wire(chip.host_link, clock);
  for (const HostTransfer::Part& part : transfer.parts) {
    const auto bytes = static_cast<int64_t>(part.bytes);
    const Cycle start = wire.free_cycle();
    wire.Begin(start);
    wire.Carry(bytes);
    const MemoryWindow* window = WindowAt(part.address);
    if (!chip.host_link.shares_memory_ports || window == nullptr || bytes == 0) continue;
    const StridedBytes place{static_cast<int64_t>(part.address - window->base), bytes};
    const double port_cycles = ports.TimingOf(window->space).BusyCycles(access, place);
    wire.HoldUntil(start + static_cast<Cycle>(std::ceil(port_cycles)));
  }
  return wire.arrival_cycle();
}

}  // namespace tpuvp
