#include "platform/studies/rtl/array_spec.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "support/input_error.h"

namespace tpuvp {

ArraySpec SpecOf(const MxuConfig& mxu, std::vector<std::string>& notices) {
  if (mxu.design != "systolic" || mxu.dataflow != "ws" || !mxu.Has(ArrayFormat::kInt8)) {
    throw InputError("tpuvp rtl",
                     "needs a chip whose mxu.design is systolic, whose mxu.dataflow is ws, and "
                     "whose mxu.int8_rows_per_cycle is above 0");
  }
  if (std::max(mxu.rows, mxu.cols) > kMaxRtlSide) {
    throw InputError("tpuvp rtl",
                     fmt::format("takes at most {} mxu.rows and mxu.cols", kMaxRtlSide));
  }
  const auto whole = [&](std::string_view key, double rate) {
    const int rounded = std::ceil(rate);
    if (rounded != rate) {
      notices.push_back(fmt::format("{} is {}, but {} in the RTL", key, rate, rounded));
    }
    return rounded;
  };
  ArraySpec spec;
  spec.rows = mxu.rows;
  spec.cols = mxu.cols;
  spec.lanes = whole("mxu.int8_rows_per_cycle", mxu.RowsPerCycle(ArrayFormat::kInt8));
  spec.weight_lanes =
      std::min(whole("mxu.weight_rows_per_cycle", mxu.weight_rows_per_cycle), spec.rows);
  spec.cells_per_stage = whole("mxu.wavefront_cells_per_cycle", mxu.wavefront_cells_per_cycle);
  spec.multiplier = MultiplierOf(mxu);
  spec.adder = AdderOf(mxu);
  return spec;
}

}  // namespace tpuvp
