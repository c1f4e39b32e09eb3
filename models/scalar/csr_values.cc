#include "models/scalar/csr_values.h"

#include <cmath>

#include "models/arch/isa/csrs.h"
#include "models/arch/timing/matmul_timing.h"

namespace tpuvp {

std::optional<uint64_t> ConstantCsr(uint32_t number, const ChipConfig& chip, const Place& place,
                                    const TorusPosition& torus) {
  // clang-format off
  switch (number) {
    case CsrNumber("mhartid"): return place.chip * chip.core.count + place.core;
    case CsrNumber("chip_id"): return place.chip;
    case CsrNumber("core_id"): return place.core;
    case CsrNumber("chip_count"): return place.run->chip_count;
    case CsrNumber("core_count"): return chip.core.count;
    case CsrNumber("torus_x"): return torus.lengths[0];
    case CsrNumber("torus_y"): return torus.lengths[1];
    case CsrNumber("torus_z"): return torus.lengths[2];
    case CsrNumber("chip_x"): return torus.coordinates[0];
    case CsrNumber("chip_y"): return torus.coordinates[1];
    case CsrNumber("chip_z"): return torus.coordinates[2];
    case CsrNumber("mxu_count"): return chip.mxu.count;
    case CsrNumber("mxu_rows"): return chip.mxu.rows;
    case CsrNumber("mxu_cols"): return chip.mxu.cols;
    case CsrNumber("vector_lanes"): return chip.vector.lanes;
    case CsrNumber("vector_sublanes"): return chip.vector.sublanes;
    case CsrNumber("dma_queues"): return chip.dma.queues;
    case CsrNumber("queue_depth"): return chip.core.queue_depth;
    case CsrNumber("semaphore_count"): return chip.core.semaphores;
    case CsrNumber("scalar_bytes"): return chip.scalar.memory_kib << 10;
    case CsrNumber("vmem_bytes"): return chip.vmem.size_kib << 10;
    case CsrNumber("cmem_bytes"): return chip.cmem.size_mib << 20;
    case CsrNumber("hbm_bytes"): return chip.hbm.size_mib << 20;
    case CsrNumber("clock_khz"): return std::llround(chip.core.clock_mhz * 1e3);
    case CsrNumber("mxu_max_m"): return LimitsOf(chip.mxu).m;
    case CsrNumber("mxu_max_k"): return LimitsOf(chip.mxu).k;
    case CsrNumber("mxu_max_n"): return LimitsOf(chip.mxu).n;
    default: return std::nullopt;
  }
  // clang-format on
}

}  // namespace tpuvp
