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
  chip.vmem = {1024, 50, 1024, 2048};
  chip.cmem = {1, 30, 4096, 2048};
  chip.hbm = {95 << 10, 1024, 32, 32, 1024, 8, 0, 4000, 1, 1, 200, 100};
  chip.dma = {8, 64, 100, 16, 32, 1024, 20};
  return chip;
}

}  // namespace tpuvp
