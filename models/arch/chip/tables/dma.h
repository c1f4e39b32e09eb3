#pragma once

#include <cstdint>
#include <vector>

namespace tpuvp {

struct Key;

// The [dma] table of a chip file. KeysOf describes each field.
struct DmaConfig {
  int64_t queues = 0;
  int64_t copies_in_flight = 0;
  int64_t start_cycles = 0;
  int64_t rows_per_cycle = 0;
  double indexed_row_cycles = 0;
  int64_t scalar_bytes_per_cycle = 0;
  int64_t core_link_bytes_per_cycle = 0;
  int64_t core_link_latency_cycles = 0;
};

std::vector<Key> KeysOf(DmaConfig& config);

}  // namespace tpuvp
