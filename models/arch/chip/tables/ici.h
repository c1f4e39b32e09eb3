#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tpuvp {

struct Key;

// The [ici] table of a chip file. KeysOf describes each field.
struct IciConfig {
  int64_t axes = 0;
  std::string wrap;
  int64_t wrap_multiple_chips = 0;
  bool wrap_together = false;
  bool twisted = false;
  double link_gb_s = 0;
  int64_t packet_payload_bytes = 0;
  int64_t packet_header_bytes = 0;
  double hop_ns = 0;
  double interface_ns = 0;
  double copy_setup_ns = 0;
  int64_t buffer_bytes = 0;
  int64_t granule_bytes = 0;
};

std::vector<Key> KeysOf(IciConfig& config);

}  // namespace tpuvp
