#include "models/arch/chip/tables/hbm.h"

#include "models/arch/chip/key.h"

namespace tpuvp {

std::vector<Key> KeysOf(HbmConfig& config) {
  return {
      {"hbm.size_mib", Key::Integer{&config.size_mib, 1, 1 << 20}, "Off-chip memory of a chip"},
      {"hbm.bandwidth_gb_s", Key::Real{&config.bandwidth_gb_s, 0.01, 1e6}, "Peak rate at the pins"},
      {"hbm.channel_gb_s", Key::Real{&config.channel_gb_s, 0.01, 1e3},
       "Peak rate of one channel; the bandwidth sets how many there are"},
      {"hbm.burst_bytes", Key::Integer{&config.burst_bytes, 1, 4096},
       "Least that one access moves"},
      {"hbm.row_bytes", Key::Integer{&config.row_bytes, 1, 1 << 20}, "Size of a DRAM row"},
      {"hbm.row_miss_ns", Key::Real{&config.row_miss_ns, 0, 1e3},
       "Least time between two rows that a channel opens, over all its banks"},
      {"hbm.refresh_ns", Key::Real{&config.refresh_ns, 0, 900}, "Length of a refresh (tRFC)"},
      {"hbm.refresh_interval_ns", Key::Real{&config.refresh_interval_ns, 1e3, 1e9},
       "From one refresh to the next (tREFI)"},
      {"hbm.read_efficiency", Key::Real{&config.read_efficiency, 0.01, 1},
       "Share of the time between refreshes that the controller fills with reads"},
      {"hbm.write_efficiency", Key::Real{&config.write_efficiency, 0.01, 1},
       "Share of the time between refreshes that the controller fills with writes"},
      {"hbm.read_latency_ns", Key::Real{&config.read_latency_ns, 0, 1e6},
       "Added to a copy that reads HBM"},
      {"hbm.write_latency_ns", Key::Real{&config.write_latency_ns, 0, 1e6},
       "Added to a copy that writes HBM"},
      {"hbm.ecc", Key::Flag{&config.ecc},
       "Whether one flipped bit of a word is corrected, and more are reported"},
      {"hbm.ecc_word_bytes", Key::Integer{&config.ecc_word_bytes, 1, 4096},
       "Data that one ECC code covers"},
  };
}

}  // namespace tpuvp
