#pragma once

#include <cstdint>
#include <vector>

namespace tpuvp {

struct Key;

// The [vector] table of a chip file. KeysOf describes each field.
struct VectorConfig {
  int64_t lanes = 0;
  int64_t sublanes = 0;
  int64_t alu_slots = 0;
  int64_t load_slots = 0;
  int64_t store_slots = 0;
  int64_t latency_cycles = 0;
  double transcendental_cycles = 0;
  int64_t transcendental_latency_cycles = 0;
  double cross_lane_cycles = 0;
  int64_t cross_lane_latency_cycles = 0;
  int64_t strided_elements_per_cycle = 0;
  double f16_widening_cycles = 0;
  double f16_rounding_cycles = 0;
  double replay_rate = 0;
  bool replay_halts = false;
};

std::vector<Key> KeysOf(VectorConfig& config);

}  // namespace tpuvp
