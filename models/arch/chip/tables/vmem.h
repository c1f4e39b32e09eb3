#pragma once

#include <cstdint>
#include <vector>

namespace tpuvp {

struct Key;

// The [vmem] table of a chip file. KeysOf describes each field.
struct VmemConfig {
  int64_t size_kib = 0;
  int64_t input_buffer_mib = 0;
  int64_t working_mib = 0;
  int64_t dma_latency_cycles = 0;
  int64_t dma_read_bytes_per_cycle = 0;
  int64_t dma_write_bytes_per_cycle = 0;
};

std::vector<Key> KeysOf(VmemConfig& config);

}  // namespace tpuvp
