#pragma once

#include <cstdint>
#include <vector>

namespace tpuvp {

struct Key;

// The [cmem] table of a chip file. KeysOf describes each field.
struct CmemConfig {
  int64_t size_mib = 0;
  int64_t latency_cycles = 0;
  int64_t read_bytes_per_cycle = 0;
  int64_t write_bytes_per_cycle = 0;
};

std::vector<Key> KeysOf(CmemConfig& config);

}  // namespace tpuvp
