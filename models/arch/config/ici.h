#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tpuvp {

struct Key;

// The [ici] table of a chip file. KeysOf describes each field.
struct IciConfig {
  double link_gb_s = 0;
  std::string wrap;
  bool twisted = false;
};

std::vector<Key> KeysOf(IciConfig& config);

}  // namespace tpuvp
