#include "models/arch/chip/tables/ici.h"

#include "models/arch/chip/key.h"

namespace tpuvp {

std::vector<Key> KeysOf(IciConfig& config) {
  return {
      {"ici.axes", Key::Integer{&config.axes, 0, 3}, "Axes that a chip has a pair of links for"},
      {"ici.wrap", Key::Text{&config.wrap, {"auto", "always", "never"}},
       "Which axes wrap; auto is as the real chip's would"},
      {"ici.wrap_multiple_chips", Key::Integer{&config.wrap_multiple_chips, 1, 1024},
       "Under auto, an axis wraps if its length is a multiple of this"},
      {"ici.wrap_together", Key::Flag{&config.wrap_together},
       "Under auto, whether no axis wraps unless all do"},
      {"ici.twisted", Key::Flag{&config.twisted},
       "Whether the wrap links of short axes are twisted"},
      {"ici.link_gb_s", Key::Real{&config.link_gb_s, 0.01, 1e6}, "Raw rate of a link, each way"},
      {"ici.packet_payload_bytes", Key::Integer{&config.packet_payload_bytes, 16, 1 << 16},
       "Most data that one header carries"},
      {"ici.packet_header_bytes", Key::Integer{&config.packet_header_bytes, 1, 1 << 12},
       "Header, checksum and line coding of a packet"},
      {"ici.hop_ns", Key::Real{&config.hop_ns, 0, 1e6}, "Latency of a link and a router"},
      {"ici.interface_ns", Key::Real{&config.interface_ns, 0, 1e6},
       "Latency of entering and leaving the network"},
      {"ici.copy_setup_ns", Key::Real{&config.copy_setup_ns, 0, 1e6},
       "How much longer a remote copy takes to start than a local one"},
      {"ici.buffer_bytes", Key::Integer{&config.buffer_bytes, 512, 1 << 26},
       "Buffer of each virtual channel of a link"},
      {"ici.granule_bytes", Key::Integer{&config.granule_bytes, 512, 1 << 26},
       "Most data of a copy that is simulated as one piece"},
  };
}

}  // namespace tpuvp
