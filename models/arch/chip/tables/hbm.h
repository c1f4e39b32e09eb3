#pragma once

#include <cstdint>
#include <vector>

namespace tpuvp {

struct Key;

// The [hbm] table of a chip file. KeysOf describes each field.
struct HbmConfig {
  int64_t size_mib = 0;
  double bandwidth_gb_s = 0;
  double channel_gb_s = 0;
  int64_t burst_bytes = 0;
  int64_t row_bytes = 0;
  double row_miss_ns = 0;
  double refresh_ns = 0;
  double refresh_interval_ns = 0;
  double read_efficiency = 0;
  double write_efficiency = 0;
  double read_latency_ns = 0;
  double write_latency_ns = 0;
  bool ecc = false;
  int64_t ecc_word_bytes = 0;
};

std::vector<Key> KeysOf(HbmConfig& config);

}  // namespace tpuvp
