#include "models/arch/chip/tables/mxu.h"

#include "models/arch/chip/key.h"
#include "models/arch/numerics/approximate.h"
#include "models/arch/timing/mxu_design.h"

namespace tpuvp {

std::vector<Key> KeysOf(MxuConfig& config) {
  const auto rate = [&](ArrayFormat format) {
    return Key::Real{&config.rows_per_cycle[IndexOf(format)], 0, 64};
  };
  return {
      {"mxu.count", Key::Integer{&config.count, 1, 16}, "Matrix units of a core"},
      {"mxu.design", Key::Text{&config.design, MxuDesignNames()}, "How a matrix unit is built"},
      {"mxu.rows", Key::Integer{&config.rows, 1, 4096}, "Rows of the array"},
      {"mxu.cols", Key::Integer{&config.cols, 1, 4096}, "Columns of the array"},
      {"mxu.dataflow", Key::Text{&config.dataflow, {"ws", "os", "is"}},
       "What the array holds still: weights, outputs or inputs"},
      {"mxu.weight_double_buffering", Key::Flag{&config.weight_double_buffering},
       "Whether weights load while the previous command streams"},
      {"mxu.bf16_rows_per_cycle", rate(ArrayFormat::kBf16),
       "Rows of bf16 that stream through in a cycle; 0 if the array has no bf16"},
      {"mxu.fp8_rows_per_cycle", rate(ArrayFormat::kFp8),
       "Rows of fp8 that stream through in a cycle; 0 if the array has no fp8"},
      {"mxu.int8_rows_per_cycle", rate(ArrayFormat::kInt8),
       "Rows of int8 that stream through in a cycle; 0 if the array has no int8"},
      {"mxu.int4_rows_per_cycle", rate(ArrayFormat::kInt4),
       "Rows of int4 that stream through in a cycle; 0 if the array has no int4"},
      {"mxu.weight_rows_per_cycle", Key::Real{&config.weight_rows_per_cycle, 0.01, 4096},
       "Rows of weights that load in a cycle"},
      {"mxu.weight_fifo_tiles", Key::Integer{&config.weight_fifo_tiles, 0, 4096},
       "Arrays' worth of weights that can wait between off-chip memory and an MXU; 0 if any "
       "part of VMEM can hold them"},
      {"mxu.latch_cycles", Key::Integer{&config.latch_cycles, 0, 1 << 16},
       "For how long no row enters while double-buffered weights take over"},
      {"mxu.granule_rows", Key::Integer{&config.granule_rows, 1, 4096},
       "Streamed rows are padded to a multiple of this"},
      {"mxu.wavefront_cells_per_cycle", Key::Real{&config.wavefront_cells_per_cycle, 0.01, 8192},
       "Cells that a value crosses in a cycle, which sets the time to fill and drain"},
      {"mxu.selftest_row_cycles", Key::Integer{&config.selftest_row_cycles, 1, 1 << 20},
       "What the self-test takes for each row of the array"},
      {"mxu.spare_rows", Key::Integer{&config.spare_rows, 0, 64},
       "Rows that firmware can put in the place of faulty ones"},
      {"mxu.cell_area_um2", Key::Real{&config.cell_area_um2, 0, 1e6}, "Area of a systolic cell"},
      {"mxu.multiplier",
       Key::Text{&config.multiplier, {"exact", "drum", "mitchell", "broken_array", "roba"}},
       "The cells' integer multiplier"},
      {"mxu.multiplier_bits", Key::Integer{&config.multiplier_bits, 0, 14},
       "Operand bits that drum or mitchell keeps; columns that broken_array drops"},
      {"mxu.adder", Key::Text{&config.adder, {"exact", "loa", "heaa", "truncated"}},
       "The cells' integer adder"},
      {"mxu.adder_bits", Key::Integer{&config.adder_bits, 0, 16},
       "Inexact low bits of an approximate adder"},
      {"mxu.rtl", Key::Text{&config.rtl, {}},
       "A SystemVerilog file that replaces the array; empty for none"},
      {"mxu.cim_core_rows", Key::Integer{&config.cim_core_rows, 1, 4096},
       "SRAM rows of a compute-in-memory core"},
      {"mxu.cim_core_cols", Key::Integer{&config.cim_core_cols, 1, 1024},
       "Weights of 8 bits in such a row"},
      {"mxu.cim_active_rows", Key::Integer{&config.cim_active_rows, 1, 4096},
       "Rows of such a core that multiply at once"},
      {"mxu.cim_sum_rows", Key::Integer{&config.cim_sum_rows, 1, 1024},
       "Rows of the result that such a core keeps sums for"},
      {"mxu.cim_bit_area_um2", Key::Real{&config.cim_bit_area_um2, 0, 1e6},
       "Area of such a core, with its logic, for each bit of SRAM"},
  };
}

std::string ObjectionTo(const MxuConfig& config) {
  const bool is_systolic = config.design == "systolic";
  if (!config.rtl.empty() && !(is_systolic && config.dataflow == "ws")) {
    return "mxu.rtl needs mxu.design to be systolic, and mxu.dataflow to be ws";
  }
  if (IsApproximate(config) && !is_systolic) {
    return "an approximate mxu.multiplier or mxu.adder needs mxu.design to be systolic";
  }
  if (std::string arithmetic = ObjectionToArithmetic(config); !arithmetic.empty()) {
    return arithmetic;
  }
  const std::string objection = DesignOf(config).Objection(config);
  return objection.empty() ? "" : "mxu.design is " + config.design + ": " + objection;
}

}  // namespace tpuvp
