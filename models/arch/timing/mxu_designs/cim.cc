// Digital compute-in-memory: an output-stationary grid of SRAM cores. Each row of the grid owns
// some rows of the result and each column some columns. Inputs move along the rows, a bit at a
// time, and weights down the columns, into SRAM rows that are not computing.

#include <algorithm>

#include "models/arch/timing/mxu_design.h"
#include "support/arithmetic.h"

namespace tpuvp {
namespace {

constexpr int kWeightBits = 8;
constexpr int64_t kMaxMacsPerRow = 1 << 24;

class Cim final : public MxuDesign {
 public:
  std::string Objection(const MxuConfig& mxu) const override {
    if (mxu.dataflow != "os") return "its grid keeps the sums, so mxu.dataflow must be os";
    if (mxu.cim_active_rows * (mxu.weight_double_buffering ? 2 : 1) > mxu.cim_core_rows) {
      return "mxu.cim_core_rows must hold mxu.cim_active_rows, and with "
             "mxu.weight_double_buffering as many again";
    }
    if (MacsPerRow(mxu) > kMaxMacsPerRow) {
      return "mxu.rows x mxu.cols x mxu.cim_active_rows x mxu.cim_core_cols must be at most 2^24";
    }
    return {};
  }

  MatmulLimits Limits(const MxuConfig& mxu, ElementType /*rhs_type*/) const override {
    const int64_t cols = mxu.cols * mxu.cim_core_cols;
    return {mxu.rows * mxu.cim_sum_rows, LongestRhsStream(cols), cols, MatmulExtent::kK};
  }

  std::vector<std::string_view> LimitKeys() const override {
    return {"mxu.cim_core_cols", "mxu.cim_sum_rows"};
  }

  int64_t MacsPerRow(const MxuConfig& mxu) const override {
    return mxu.rows * mxu.cols * mxu.cim_active_rows * mxu.cim_core_cols;
  }

  // In a step, a core multiplies each of its rows of lhs by one set of active SRAM rows.
  MatmulTiming Time(const MxuConfig& mxu, const MatmulDescriptor& matmul) const override {
    const int passes = PassCount(matmul);
    const int64_t steps =
        passes * CeilDiv(RoundUp(matmul.k, mxu.granule_rows), mxu.cim_active_rows);
    const int64_t rows_a_core = CeilDiv(matmul.m, mxu.rows);
    const int64_t compute = CyclesAtRate(steps * rows_a_core, mxu.RowsPerCycle(FormatOf(matmul)));
    const int64_t write = CyclesAtRate(steps * mxu.cim_active_rows, mxu.weight_rows_per_cycle);
    const int64_t drain = CyclesAtRate(mxu.rows + mxu.cols - 2, mxu.wavefront_cells_per_cycle);

    MatmulTiming timing;
    timing.products = int64_t{matmul.m} * matmul.k * matmul.n * passes;
    timing.padded_macs = steps * rows_a_core * MacsPerRow(mxu);
    // Every row of the grid that has work takes its own copy of the weights.
    timing.written_bytes = std::min<int64_t>(matmul.m, mxu.rows) * matmul.k * matmul.n * passes;
    if (mxu.weight_double_buffering) {
      timing.preload_cycles = CyclesAtRate(mxu.cim_active_rows, mxu.weight_rows_per_cycle);
      timing.array_cycles = mxu.latch_cycles + std::max(compute, write);
      timing.drain_cycles = drain;
    } else {
      timing.array_cycles = write + compute + drain;
    }
    return timing;
  }

  MxuCosts Costs(const MxuConfig& mxu, const EnergyConfig& energy) const override {
    const double bits =
        1.0 * mxu.rows * mxu.cols * mxu.cim_core_rows * mxu.cim_core_cols * kWeightBits;
    MxuCosts costs = {energy.mac_pj, energy.cim_mac_scale * energy.idle_cell_pj,
                      energy.cim_write_byte_pj, energy.static_cim_bit_uw * bits,
                      mxu.cim_bit_area_um2 * bits};
    for (double& price : costs.product_pj) price *= energy.cim_mac_scale;
    return costs;
  }
};

}  // namespace

const MxuDesign& CimDesign() {
  static const Cim kDesign;
  return kDesign;
}

}  // namespace tpuvp
