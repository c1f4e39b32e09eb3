#include "models/arch/chip/tables/vmem.h"

#include "models/arch/chip/key.h"

namespace tpuvp {

std::vector<Key> KeysOf(VmemConfig& config) {
  return {
      {"vmem.size_kib", Key::Integer{&config.size_kib, 64, 1 << 20}, "Vector memory of a core"},
      {"vmem.dma_latency_cycles", Key::Integer{&config.dma_latency_cycles, 0, 1 << 20},
       "Added to a copy for each end that is in VMEM"},
      {"vmem.dma_read_bytes_per_cycle", Key::Integer{&config.dma_read_bytes_per_cycle, 1, 1 << 20},
       "Width of the port that copies read through"},
      {"vmem.dma_write_bytes_per_cycle",
       Key::Integer{&config.dma_write_bytes_per_cycle, 1, 1 << 20},
       "Width of the port that copies write through"},
  };
}

}  // namespace tpuvp
