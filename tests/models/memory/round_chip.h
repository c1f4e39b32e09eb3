#pragma once

#include "models/arch/chip/chip_loader.h"

namespace tpuvp {

// Two cores at 1 GHz, with figures that are easy to work with by hand:
//   HBM    1 KiB a cycle, shared; latency 200 to read and 100 to write
//   VMEM   reads 1 KiB and writes 2 KiB a cycle; latency 50
//   CMEM   reads 4 KiB and writes 2 KiB a cycle; latency 30
//   DMA    starts in 100; between cores, 1 KiB a cycle and 20 more
inline ChipConfig RoundChip() {
  ChipConfig chip = LoadChip("v4");
  chip.core.clock_mhz = 1000;
  chip.vmem.size_kib = 1024;
  chip.vmem.dma_latency_cycles = 50;
  chip.vmem.dma_read_bytes_per_cycle = 1024;
  chip.vmem.dma_write_bytes_per_cycle = 2048;
  chip.cmem = {1, 30, 4096, 2048};
  chip.hbm = {95 << 10, 1024, 32, 32, 1024, 8, 0, 4000, 1, 1, 200, 100};
  chip.dma.queues = 8;
  chip.dma.copies_in_flight = 64;
  chip.dma.start_cycles = 100;
  chip.dma.rows_per_cycle = 16;
  chip.dma.scalar_bytes_per_cycle = 32;
  chip.dma.core_link_bytes_per_cycle = 1024;
  chip.dma.core_link_latency_cycles = 20;
  return chip;
}

}  // namespace tpuvp
