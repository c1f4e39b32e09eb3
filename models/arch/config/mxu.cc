#include "models/arch/config/mxu.h"

#include "models/arch/config/key.h"

namespace tpuvp {

std::vector<Key> KeysOf(MxuConfig& config) {
  return {
      {"mxu.count", Key::Integer{&config.count, 1, 16}, "Matrix units of a core"},
      {"mxu.rows", Key::Integer{&config.rows, 1, 4096}, "Rows of the array"},
      {"mxu.cols", Key::Integer{&config.cols, 1, 4096}, "Columns of the array"},
      {"mxu.dataflow", Key::Text{&config.dataflow, {"ws"}}, "What the array holds still"},
      {"mxu.weight_double_buffering", Key::Flag{&config.weight_double_buffering},
       "Whether weights load while the previous command streams"},
      {"mxu.bf16_rows_per_cycle", Key::Real{&config.bf16_rows_per_cycle, 0.01, 64},
       "Rows of bf16 that stream through in a cycle"},
      {"mxu.int8_rows_per_cycle", Key::Real{&config.int8_rows_per_cycle, 0.01, 64},
       "Rows of int8 that stream through in a cycle"},
      {"mxu.weight_rows_per_cycle", Key::Real{&config.weight_rows_per_cycle, 0.01, 4096},
       "Rows of weights that load in a cycle"},
      {"mxu.granule_rows", Key::Integer{&config.granule_rows, 1, 4096},
       "Streamed rows are padded to a multiple of this"},
      {"mxu.wavefront_cells_per_cycle", Key::Real{&config.wavefront_cells_per_cycle, 0.01, 8192},
       "Cells that a value crosses in a cycle, which sets the time to fill and drain"},
  };
}

}  // namespace tpuvp
