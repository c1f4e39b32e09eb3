#include "models/mxu/rtl/rtl_library.h"

#include <fmt/core.h>

#include "models/mxu/rtl/verilator.h"
#include "support/arithmetic.h"
#include "support/input_error.h"

namespace tpuvp {
namespace {

constexpr int kResetCycles = 2;

VerilatorJob JobFor(const std::string& file) {
  return {file,
          "tpuvp_array",
          {"clk", "reset", "weight_valid", "weight_ready", "weights", "latch", "in_valid",
           "in_ready", "activations", "out_valid", "sums", "info_rows", "info_cols", "info_lanes",
           "info_weight_lanes", "info_lhs_signed", "info_rhs_signed"},
          ShimFile("array_shim.cpp")};
}

void CheckWidth(const std::string& file, std::string_view port, const ClockedArray::Bus& bus,
                int64_t bytes) {
  // Verilator stores a port as a byte, a half word or whole words.
  if (static_cast<int64_t>(bus.size) == (bytes <= 2 ? bytes : RoundUp(bytes, 4))) return;
  throw InputError(file, fmt::format("its info ports call for {} bits of '{}'", 8 * bytes, port));
}

}  // namespace

RtlLibrary::RtlLibrary(const MxuConfig& mxu)
    : make_(reinterpret_cast<ClockedArray* (*)()>(LoadVerilated(JobFor(mxu.rtl)))) {
  std::unique_ptr<ClockedArray> array;
  try {
    array = MakeArray();
  } catch (const std::runtime_error& error) {
    throw InputError(mxu.rtl, "stops while it is reset: " + WithRealPaths(error.what(), mxu.rtl));
  }
  info_ = array->info();
  if (info_.rows != mxu.rows || info_.cols != mxu.cols) {
    throw InputError(mxu.rtl,
                     fmt::format("is an array of {} x {}, but mxu.rows x mxu.cols is {} x {}",
                                 info_.rows, info_.cols, mxu.rows, mxu.cols));
  }
  const ClockedArray::Buses buses = array->buses();
  CheckWidth(mxu.rtl, "weights", buses.weights, info_.weight_lanes * mxu.cols);
  CheckWidth(mxu.rtl, "activations", buses.activations, info_.lanes * mxu.rows);
  CheckWidth(mxu.rtl, "sums", buses.sums, info_.lanes * mxu.cols * 4);
}

std::unique_ptr<ClockedArray> RtlLibrary::MakeArray() const {
  std::unique_ptr<ClockedArray> array(make_());
  ClockedArray::Inputs inputs;
  inputs.reset = true;
  for (int i = 0; i < kResetCycles; ++i) array->Clock(inputs);
  return array;
}

std::shared_ptr<const RtlLibrary> LoadRtl(const MxuConfig& mxu) {
  return mxu.rtl.empty() ? nullptr : std::make_shared<RtlLibrary>(mxu);
}

}  // namespace tpuvp
