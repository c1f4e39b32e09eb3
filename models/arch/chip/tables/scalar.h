#pragma once

#include <cstdint>
#include <vector>

namespace tpuvp {

struct Key;

// The [scalar] table of a chip file. KeysOf describes each field.
struct ScalarConfig {
  int64_t memory_kib = 0;
  int64_t load_cycles = 0;
  int64_t multiply_cycles = 0;
  int64_t divide_cycles = 0;
  int64_t float_cycles = 0;
  int64_t float_divide_cycles = 0;
  int64_t taken_branch_cycles = 0;
  int64_t command_cycles = 0;
};

std::vector<Key> KeysOf(ScalarConfig& config);

}  // namespace tpuvp
