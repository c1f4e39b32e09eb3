#pragma once

#include <cstdint>
#include <vector>

namespace tpuvp {

struct Key;

// The [dma] table of a chip file. KeysOf describes each field.
struct DmaConfig {
  int64_t queues = 0;
};

std::vector<Key> KeysOf(DmaConfig& config);

}  // namespace tpuvp
