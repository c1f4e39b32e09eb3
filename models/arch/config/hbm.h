#pragma once

#include <cstdint>
#include <vector>

namespace tpuvp {

struct Key;

// The [hbm] table of a chip file. KeysOf describes each field.
struct HbmConfig {
  int64_t size_mib = 0;
  double bandwidth_gb_s = 0;
};

std::vector<Key> KeysOf(HbmConfig& config);

}  // namespace tpuvp
