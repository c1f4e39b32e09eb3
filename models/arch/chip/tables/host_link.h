#pragma once

#include <cstdint>
#include <vector>

namespace tpuvp {

struct Key;

// The [host_link] table of a chip file. KeysOf describes each field.
struct HostLinkConfig {
  double bandwidth_gb_s = 0;
  int64_t packet_payload_bytes = 0;
  int64_t packet_header_bytes = 0;
  double latency_ns = 0;
  bool shares_memory_ports = false;
};

std::vector<Key> KeysOf(HostLinkConfig& config);

}  // namespace tpuvp
