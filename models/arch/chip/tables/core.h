#pragma once

#include <cstdint>
#include <vector>

namespace tpuvp {

struct Key;

// The [core] table of a chip file. KeysOf describes each field.
struct CoreConfig {
  int64_t count = 0;
  double clock_mhz = 0;
  double launch_ns = 0;
  int64_t queue_depth = 0;
  int64_t semaphores = 0;
  int64_t peer_signal_cycles = 0;
};

std::vector<Key> KeysOf(CoreConfig& config);

}  // namespace tpuvp
