#include "models/arch/chip/tables/host_link.h"

#include "models/arch/chip/key.h"

namespace tpuvp {

std::vector<Key> KeysOf(HostLinkConfig& config) {
  return {
      {"host_link.bandwidth_gb_s", Key::Real{&config.bandwidth_gb_s, 0.01, 1e6},
       "Rate of a chip's link to its host, each way, after line coding"},
      {"host_link.packet_payload_bytes", Key::Integer{&config.packet_payload_bytes, 16, 1 << 16},
       "Most data that one packet carries"},
      {"host_link.packet_header_bytes", Key::Integer{&config.packet_header_bytes, 0, 1 << 12},
       "Header, framing and checksum of a packet"},
      {"host_link.latency_ns", Key::Real{&config.latency_ns, 0, 1e6},
       "For data or a signal to cross the link"},
      {"host_link.shares_memory_ports", Key::Flag{&config.shares_memory_ports},
       "Whether what crosses the link takes its time on the ports of the chip's memories", "false"},
  };
}

}  // namespace tpuvp
