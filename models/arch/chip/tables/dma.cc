#include "models/arch/chip/tables/dma.h"

#include "models/arch/chip/key.h"

namespace tpuvp {

std::vector<Key> KeysOf(DmaConfig& config) {
  return {
      {"dma.queues", Key::Integer{&config.queues, 8, 16}, "DMA queues of a core"},
      {"dma.copies_in_flight", Key::Integer{&config.copies_in_flight, 1, 4096},
       "Copies of one queue that can have started and not ended"},
      {"dma.start_cycles", Key::Integer{&config.start_cycles, 1, 1 << 20},
       "The engine's own part of the latency of a copy"},
      {"dma.rows_per_cycle", Key::Integer{&config.rows_per_cycle, 1, 1 << 20},
       "Separate rows that a core's engine addresses in a cycle"},
      {"dma.indexed_row_cycles", Key::Real{&config.indexed_row_cycles, 0, 1 << 20},
       "What the engine takes over each row of a gather or a scatter", "7.5"},
      {"dma.scalar_bytes_per_cycle", Key::Integer{&config.scalar_bytes_per_cycle, 1, 1 << 20},
       "Width of the port to scalar memory"},
      {"dma.core_link_bytes_per_cycle", Key::Integer{&config.core_link_bytes_per_cycle, 1, 1 << 20},
       "Rate between the VMEMs of a chip's cores, for both ways together"},
      {"dma.core_link_latency_cycles", Key::Integer{&config.core_link_latency_cycles, 0, 1 << 20},
       "Added to a copy into the other core's VMEM"},
  };
}

}  // namespace tpuvp
