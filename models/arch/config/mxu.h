#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tpuvp {

struct Key;

// The [mxu] table of a chip file. KeysOf describes each field.
struct MxuConfig {
  int64_t count = 0;
  int64_t rows = 0;
  int64_t cols = 0;
  std::string dataflow;
  bool weight_double_buffering = false;
  double bf16_rows_per_cycle = 0;
  double int8_rows_per_cycle = 0;
  double weight_rows_per_cycle = 0;
  int64_t granule_rows = 0;
  double wavefront_cells_per_cycle = 0;
};

std::vector<Key> KeysOf(MxuConfig& config);

}  // namespace tpuvp
