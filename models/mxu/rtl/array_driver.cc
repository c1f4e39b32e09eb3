#include "models/mxu/rtl/array_driver.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "models/arch/isa/matmul_layout.h"
#include "support/arithmetic.h"

namespace tpuvp {
namespace {

// Puts rows of a matrix on a bus, from `first_row` on, with zeros beyond the matrix.
void Present(const std::vector<int16_t>& matrix, int64_t width, int64_t first_row, int lanes,
             int lane_bytes, const ClockedArray::Bus& bus) {
  std::fill_n(bus.bytes, bus.size, 0);
  const int64_t rows = static_cast<int64_t>(matrix.size()) / width;
  for (int64_t lane = 0; lane < std::min<int64_t>(lanes, rows - first_row); ++lane) {
    std::copy_n(&matrix[(first_row + lane) * width], width, bus.bytes + lane * lane_bytes);
  }
}

}  // namespace

ArrayDriver::ArrayDriver(std::unique_ptr<ClockedArray> array, const MxuConfig& config)
    : array_(std::move(array)), config_(config) {}

void ArrayDriver::Submit(RtlJob& job) {
  jobs_.push_back(&job);
  if (IsEmpty(job.matmul)) return;
  job.beats = CeilDiv(RoundUp(job.matmul.m, config_.granule_rows), info_.lanes);
  if (!job.operands.lhs.empty()) job.sums.resize(int64_t{job.matmul.m} * job.matmul.n);
  loading_ = &job;
  loaded_rows_ = 0;
}

int ArrayDriver::Tick() {
  ClockedArray::Inputs inputs;
  inputs.latch = latches_;
  inputs.weight_valid = loading_ != nullptr && loaded_rows_ < info_.rows;
  inputs.in_valid = streaming_ != nullptr && latch_cycles_left_ == 0;
  if (inputs.weight_valid) {
    Present(loading_->operands.rhs, loading_->matmul.n, loaded_rows_, info_.weight_lanes,
            info_.cols, buses_.weights);
  }
  if (inputs.in_valid) {
    Present(streaming_->operands.lhs, streaming_->matmul.k, streaming_->beats_in * info_.lanes,
            info_.lanes, info_.rows, buses_.activations);
  }
  const ClockedArray::Outputs outputs = array_->Clock(inputs);

  RtlJob* holder = config_.weight_double_buffering ? streaming_ : jobs_.front();
  if (holder != nullptr) ++holder->array_cycles;
  const bool took_weights = inputs.weight_valid && outputs.weight_ready;
  const bool took_rows = inputs.in_valid && outputs.in_ready;
  CheckProgress(took_weights || took_rows || outputs.out_valid || latch_cycles_left_ > 0, inputs);
  if (took_weights) loaded_rows_ += info_.weight_lanes;
  if (took_rows && ++streaming_->beats_in == streaming_->beats) streaming_ = nullptr;
  if (outputs.out_valid) Collect();
  LatchIfDue();

  int ended = 0;
  for (; is_busy() && jobs_.front()->beats_out == jobs_.front()->beats; jobs_.pop_front()) ++ended;
  return ended;
}

void ArrayDriver::Collect() {
  RtlJob& job = *jobs_.front();
  if (job.beats_out == job.beats_in) {
    throw std::runtime_error("out_valid is 1, but no activations are under way");
  }
  const int64_t n = job.matmul.n;
  const int64_t first_row = job.beats_out++ * info_.lanes;
  if (job.sums.empty()) return;
  for (int64_t lane = 0; lane < std::min<int64_t>(info_.lanes, job.matmul.m - first_row); ++lane) {
    std::memcpy(&job.sums[(first_row + lane) * n],
                buses_.sums.bytes + lane * info_.cols * sizeof(uint32_t), n * sizeof(uint32_t));
  }
}

void ArrayDriver::LatchIfDue() {
  if (latch_cycles_left_ > 0) --latch_cycles_left_;
  latches_ = streaming_ == nullptr && loading_ != nullptr && loaded_rows_ >= info_.rows;
  if (!latches_) return;
  std::swap(streaming_, loading_);
  latch_cycles_left_ = config_.weight_double_buffering ? config_.latch_cycles : 0;
}

void ArrayDriver::CheckProgress(bool has_moved, const ClockedArray::Inputs& inputs) {
  stuck_cycles_ = has_moved ? 0 : stuck_cycles_ + 1;
  if (stuck_cycles_ < kPatienceCycles) return;
  const char* port = inputs.in_valid       ? "in_ready"
                     : inputs.weight_valid ? "weight_ready"
                                           : "out_valid";
  throw std::runtime_error(fmt::format("{} has not come in {} cycles", port, kPatienceCycles));
}

}  // namespace tpuvp
