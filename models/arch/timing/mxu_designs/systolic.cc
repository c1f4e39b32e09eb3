// A systolic array that holds one of the three matrices still while the others stream past it.

#include <algorithm>

#include "models/arch/timing/mxu_design.h"
#include "support/arithmetic.h"

namespace tpuvp {
namespace {

MatmulExtent StreamedBy(const MxuConfig& mxu) {
  const std::string_view dataflow = mxu.dataflow;
  if (dataflow == "ws") return MatmulExtent::kM;
  return dataflow == "os" ? MatmulExtent::kK : MatmulExtent::kN;
}

class Systolic final : public MxuDesign {
 public:
  MatmulLimits Limits(const MxuConfig& mxu, ElementType /*rhs_type*/) const override {
    const MatmulExtent streamed = StreamedBy(mxu);
    if (streamed == MatmulExtent::kM) return {kMaxStreamedRows, mxu.rows, mxu.cols, streamed};
    if (streamed == MatmulExtent::kK)
      return {mxu.rows, LongestRhsStream(mxu.cols), mxu.cols, streamed};
    return {mxu.cols, mxu.rows, LongestRhsStream(mxu.rows), streamed};
  }

  MatmulTiming Time(const MxuConfig& mxu, const MatmulDescriptor& matmul) const override {
    const MatmulExtent streamed = StreamedBy(mxu);
    const int64_t extents[] = {matmul.m, matmul.k, matmul.n};
    const int64_t rows = RoundUp(extents[static_cast<size_t>(streamed)], mxu.granule_rows);
    const int64_t stream = CyclesAtRate(rows, mxu.RowsPerCycle(FormatOf(matmul)));
    const int64_t drain = CyclesAtRate(mxu.rows + mxu.cols - 2, mxu.wavefront_cells_per_cycle);
    // The held matrix shifts in before the stream or, if it is the sums, out after it.
    const int64_t shift = CyclesAtRate(mxu.rows, mxu.weight_rows_per_cycle);
    const int64_t load = streamed == MatmulExtent::kK ? 0 : shift;
    const int64_t unload = shift - load;

    MatmulTiming timing;
    timing.passes = PassCount(matmul);
    timing.products = int64_t{matmul.m} * matmul.k * matmul.n * timing.passes;
    timing.padded_macs = timing.passes * rows * MacsPerRow(mxu);
    if (mxu.weight_double_buffering) {
      const int64_t pass = mxu.latch_cycles + std::max(stream, unload);
      timing.preload_cycles = load;
      timing.array_cycles = (timing.passes - 1) * std::max(load, pass) + pass;
      timing.drain_cycles = drain;
    } else {
      timing.array_cycles = timing.passes * (load + stream + drain);
    }
    return timing;
  }

  MxuCosts Costs(const MxuConfig& mxu, const EnergyConfig& energy) const override {
    const auto cells = static_cast<double>(MacsPerRow(mxu));
    return {energy.mac_pj, energy.idle_cell_pj, 0, energy.static_cell_uw * cells,
            mxu.cell_area_um2 * cells};
  }
};

}  // namespace

const MxuDesign& SystolicDesign() {
  static const Systolic kDesign;
  return kDesign;
}

}  // namespace tpuvp
