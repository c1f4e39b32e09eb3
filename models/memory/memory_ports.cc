#include "models/memory/memory_ports.h"

#include "models/arch/chip/chip_config.h"

namespace tpuvp {
namespace {

// Those with two numbers have one for reads and then one for writes.
constexpr PortId kCmem = 2;
constexpr PortId kFirstOfCores = 4;
enum CorePort : PortId { kVmem = 0, kScalar = 2, kAddressGenerator, kPortsOfACore };
static_assert(kFirstOfCores + 2 * kPortsOfACore <= kMaxPorts);

PortId OfCore(int core, CorePort port) { return kFirstOfCores + core * kPortsOfACore + port; }

}  // namespace

MemoryPorts::MemoryPorts(const ChipConfig& config)
    : sizes_{static_cast<uint64_t>(config.scalar.memory_kib) << 10,
             static_cast<uint64_t>(config.vmem.size_kib) << 10,
             static_cast<uint64_t>(config.cmem.size_mib) << 20,
             static_cast<uint64_t>(config.hbm.size_mib) << 20},
      timings_{
          MemoryTiming::Sram(config.dma.scalar_bytes_per_cycle, config.dma.scalar_bytes_per_cycle,
                             0),
          MemoryTiming::Sram(config.vmem.dma_read_bytes_per_cycle,
                             config.vmem.dma_write_bytes_per_cycle, config.vmem.dma_latency_cycles),
          MemoryTiming::Sram(config.cmem.read_bytes_per_cycle, config.cmem.write_bytes_per_cycle,
                             config.cmem.latency_cycles),
          MemoryTiming::Dram(config.hbm, config.core.clock_mhz)} {}

PortId MemoryPorts::PortOf(MemorySpace space, int core, MemoryAccess access) {
  const auto side = static_cast<PortId>(access);
  switch (space) {
    case MemorySpace::kScalar:
      return OfCore(core, kScalar);
    case MemorySpace::kVmem:
      return OfCore(core, kVmem) + side;
    case MemorySpace::kCmem:
      return kCmem + side;
    case MemorySpace::kHbm:
      break;
  }
  return kHbm;
}

PortId MemoryPorts::AddressGeneratorOf(int core) { return OfCore(core, kAddressGenerator); }

}  // namespace tpuvp
