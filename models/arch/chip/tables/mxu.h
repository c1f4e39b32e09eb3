#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "models/arch/numerics/array_format.h"

namespace tpuvp {

struct Key;

// The [mxu] table of a chip file. KeysOf describes each field.
struct MxuConfig {
  int64_t count = 0;
  std::string design;
  int64_t rows = 0;
  int64_t cols = 0;
  std::string dataflow;
  bool weight_double_buffering = false;
  std::array<double, kArrayFormats> rows_per_cycle{};  // By ArrayFormat.
  double weight_rows_per_cycle = 0;
  int64_t weight_fifo_tiles = 0;
  int64_t latch_cycles = 0;
  int64_t granule_rows = 0;
  double wavefront_cells_per_cycle = 0;
  int64_t selftest_row_cycles = 0;
  int64_t spare_rows = 0;
  double cell_area_um2 = 0;
  std::string multiplier;
  int64_t multiplier_bits = 0;
  std::string adder;
  int64_t adder_bits = 0;
  std::string rtl;
  int64_t cim_core_rows = 0;
  int64_t cim_core_cols = 0;
  int64_t cim_active_rows = 0;
  int64_t cim_sum_rows = 0;
  double cim_bit_area_um2 = 0;

  double RowsPerCycle(ArrayFormat format) const { return rows_per_cycle[IndexOf(format)]; }
  bool Has(ArrayFormat format) const { return RowsPerCycle(format) > 0; }
};

std::vector<Key> KeysOf(MxuConfig& config);

// Why the keys, each valid alone, describe no MXU together; empty if they do.
std::string ObjectionTo(const MxuConfig& config);

}  // namespace tpuvp
