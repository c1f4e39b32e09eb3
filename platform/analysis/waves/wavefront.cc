#include "platform/analysis/waves/wavefront.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "models/arch/isa/matmul_layout.h"

namespace tpuvp {
namespace {

// Bounds the copy of a command's operands.
constexpr uint32_t kMaxShownRows = 1 << 16;

void SetReal(const NumberProbe& probe, Cycle cycle, double value) {
  probe.Set(cycle, BitCast<uint64_t>(value));
}

}  // namespace

Wavefront::Wavefront(const WavefrontChoice& choice, const MxuConfig& config, Waveform& waveform,
                     VmemReader read, Cycle last_cycle, bool checks_cycles)
    : choice_(choice),
      read_(std::move(read)),
      last_cycle_(last_cycle),
      checks_cycles_(checks_cycles),
      lanes_(SystolicArray::LanesOf(config)),
      array_(config, *this) {
  const auto in_lane = [](const std::string& path, int lane) {
    return lane == 0 ? path : path + std::to_string(lane);
  };
  for (int cell = 0; cell < choice.rows * choice.cols; ++cell) {
    const std::string scope =
        fmt::format("{}row{}.col{}.", choice.Prefix(), cell / choice.cols, cell % choice.cols);
    CellProbes& probes = cells_.emplace_back();
    probes.weight = waveform.Real(scope + "weight");
    if (config.weight_double_buffering) probes.staged_weight = waveform.Real(scope + "next_weight");
    for (int lane = 0; lane < lanes_; ++lane) {
      probes.lanes.push_back({waveform.root().Number(in_lane(scope + "valid", lane), 1),
                              waveform.Real(in_lane(scope + "activation", lane)),
                              waveform.Real(in_lane(scope + "sum", lane))});
    }
  }
  for (int i = 0; i < choice.cols * lanes_; ++i) {
    const std::string path = fmt::format("{}out.col{}.result", choice.Prefix(), i / lanes_);
    results_.push_back(waveform.Real(in_lane(path, i % lanes_)));
  }
}

void Wavefront::OnStart(const Command& command, bool is_shown) {
  if (command.start_cycle > last_cycle_) return;
  const auto matmul = command.Read<MatmulDescriptor>();
  const bool is_too_long = is_shown && matmul.m > kMaxShownRows;
  too_long_ += is_too_long;
  running_.push_back({std::make_shared<ArrayJob>(ArrayJob{matmul, command.start_cycle}),
                      is_shown && !is_too_long && !IsEmpty(matmul)});
  if (running_.size() == 1) SubmitOldest();
}

void Wavefront::OnEnd(const Command& command) {
  if (command.start_cycle > last_cycle_) return;
  Followed ended = std::move(running_.front());
  running_.pop_front();
  if (ended.is_shown) {
    ended.end_cycle = command.end_cycle;
    ended.results = ReadAcc(ended.job->matmul, read_);
    unchecked_.push_back(std::move(ended));
  }
  if (!running_.empty()) SubmitOldest();
  RunUntil(running_.size() > 1 ? running_[1].job->ready_cycle : command.end_cycle);
}

void Wavefront::Finish(Cycle end) {
  for (; running_.size() > 1; SubmitOldest()) running_.pop_front();
  running_.clear();
  RunUntil(end + 1);
}

void Wavefront::SubmitOldest() {
  const Followed& oldest = running_.front();
  if (oldest.is_shown) oldest.job->operands.emplace(oldest.job->matmul, read_);
  if (!array_.is_active()) array_.RunUntil(oldest.job->ready_cycle);
  array_.Submit(oldest.job);
}

void Wavefront::RunUntil(Cycle end) {
  array_.RunUntil(end <= last_cycle_ ? end : last_cycle_ + 1);
  for (; !unchecked_.empty() && unchecked_.front().job->end_cycle != kNever;
       unchecked_.pop_front()) {
    const Followed& mxu = unchecked_.front();
    different_ +=
        mxu.job->results != mxu.results || (checks_cycles_ && mxu.job->end_cycle != mxu.end_cycle);
    forwarded_sums_ += mxu.job->forwarded_sums;
  }
}

std::vector<std::string> Wavefront::Notices() const {
  std::vector<std::string> notices;
  if (first_product_cycle_ == kNever) {
    notices.emplace_back("the wavefront's MXU multiplies nothing in the window");
  }
  if (too_long_ > 0) {
    notices.push_back(fmt::format("the wavefront leaves out {} commands of over {} rows", too_long_,
                                  kMaxShownRows));
  }
  if (different_ > 0) {
    notices.push_back(fmt::format(
        "the wavefront differs from the MXU in {} commands, as when one reads what it writes",
        different_));
  }
  if (forwarded_sums_ > 0) {
    notices.push_back(fmt::format(
        "in the wavefront, {} sums enter their next pass before they have left the last",
        forwarded_sums_));
  }
  return notices;
}

Wavefront::CellProbes* Wavefront::ProbesOf(int row, int col) {
  return row < choice_.rows && col < choice_.cols ? &cells_[row * choice_.cols + col] : nullptr;
}

void Wavefront::OnWeight(Cycle cycle, int row, int col, bool is_staged, double weight) {
  if (const CellProbes* cell = ProbesOf(row, col)) {
    SetReal(is_staged ? cell->staged_weight : cell->weight, cycle, weight);
  }
}

void Wavefront::OnProduct(Cycle cycle, int row, int col, int lane, double activation, double sum) {
  CellProbes* cell = ProbesOf(row, col);
  if (cell == nullptr) return;
  first_product_cycle_ = std::min(first_product_cycle_, cycle);
  LaneProbes& probes = cell->lanes[lane];
  if (!std::exchange(probes.is_valid, true)) probes.valid.Set(cycle, 1);
  SetReal(probes.activation, cycle, activation);
  SetReal(probes.sum, cycle, sum);
}

void Wavefront::OnIdle(Cycle cycle, int row, int col, int lane) {
  CellProbes* cell = ProbesOf(row, col);
  if (cell == nullptr) return;
  LaneProbes& probes = cell->lanes[lane];
  probes.is_valid = false;
  for (const NumberProbe& probe : {probes.valid, probes.activation, probes.sum})
    probe.Set(cycle, 0);
}

void Wavefront::OnResult(Cycle cycle, int col, int lane, double result) {
  if (col < choice_.cols) SetReal(results_[col * lanes_ + lane], cycle, result);
}

}  // namespace tpuvp
