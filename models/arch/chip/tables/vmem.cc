#include "models/arch/chip/tables/vmem.h"

#include "models/arch/chip/key.h"

namespace tpuvp {

std::vector<Key> KeysOf(VmemConfig& config) {
  return {
      {"vmem.size_kib", Key::Integer{&config.size_kib, 64, 1 << 20}, "Vector memory of a core"},
      {"vmem.input_buffer_mib", Key::Integer{&config.input_buffer_mib, 0, 1024},
       "A matmul's input, up to this size, must be whole on chip before it starts; 0 if tiles may "
       "stream",
       "0"},
      {"vmem.working_mib", Key::Integer{&config.working_mib, 0, 1024},
       "The part that can hold a kernel's tiles and sums; 0 if any can", "0"},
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
