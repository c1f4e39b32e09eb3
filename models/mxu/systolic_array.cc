#include "models/mxu/systolic_array.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/arch/isa/matmul_layout.h"
#include "models/arch/timing/matmul_timing.h"
#include "support/arithmetic.h"

namespace tpuvp {
namespace {

double ValueOf(const ArrayJob& job, uint32_t word) {
  if (job.operands->is_float()) return BitCast<float>(word);
  return static_cast<int32_t>(word);
}

}  // namespace

int SystolicArray::LanesOf(const MxuConfig& config) {
  return static_cast<int>(
      std::ceil(*std::max_element(config.rows_per_cycle.begin(), config.rows_per_cycle.end())));
}

SystolicArray::SystolicArray(const MxuConfig& config, ArrayListener& listener)
    : config_(config), listener_(listener), cells_(config.rows * config.cols) {
  const int diagonals = static_cast<int>(config.rows + config.cols - 1);
  for (int next = 0; next < diagonals;) {
    const auto stage = static_cast<double>(first_diagonals_.size());
    first_diagonals_.push_back(next);
    while (next < diagonals && next / config.wavefront_cells_per_cycle <= stage) ++next;
  }
  first_diagonals_.push_back(diagonals);
}

void SystolicArray::Submit(const std::shared_ptr<ArrayJob>& job) {
  if (job->operands) {
    job->results.resize(size_t{job->matmul.m} * job->matmul.n);
    job->passes_done.resize(job->results.size());
  }
  const int passes = IsEmpty(job->matmul) ? 1 : PassCount(job->matmul);
  for (int pass = 0; pass < passes; ++pass) waiting_.push_back({job, pass});
}

void SystolicArray::RunUntil(Cycle end) {
  while (cycle_ < end) {
    if (!is_working()) {
      cycle_ = std::clamp(waiting_.empty() ? end : waiting_.front().job->ready_cycle, cycle_, end);
      if (cycle_ == end) return;
    }
    Step();
  }
}

void SystolicArray::Step() {
  Wave wave = {cycle_};
  if (!streaming_ && loading_ && loading_->rows == config_.rows) {
    streaming_ = {loading_->job, loading_->pass};
    loading_.reset();
    if (config_.weight_double_buffering) {
      latch_cycles_left_ = config_.latch_cycles;
      if (streaming_->job->operands) wave.latched = streaming_->job;
    }
  }
  if (!loading_) StartNextTurn();
  if (loading_) wave.weights = Advance(*loading_, config_.rows, config_.weight_rows_per_cycle);
  if (streaming_) Stream(wave);

  wave.stale_lanes = std::exchange(lanes_in_use_, wave.inputs.count);
  if (wave.has_work() || wave.stale_lanes > 0) waves_.push_back(std::move(wave));
  for (Wave& each : waves_) CrossStage(each);
  ++cycle_;
  if (!waves_.empty() && cycle_ - waves_.front().entered == stages()) RetireOldestWave();
}

void SystolicArray::RetireOldestWave() {
  if (waves_.front().ends_job) waves_.front().inputs.job->end_cycle = cycle_;
  waves_.pop_front();
  // The bubble behind the last row leaves at once, so that the array rests when its job ends.
  if (waves_.size() == 1 && !waves_.front().has_work() &&
      cycle_ - waves_.front().entered == stages() - 1) {
    CrossStage(waves_.front());
    waves_.clear();
  }
}

void SystolicArray::StartNextTurn() {
  if (waiting_.empty() || waiting_.front().job->ready_cycle > cycle_) return;
  const Turn& turn = waiting_.front();
  const bool is_empty = IsEmpty(turn.job->matmul);
  // Without a staging register, new weights would spoil the products that are still under way.
  if (!config_.weight_double_buffering && (streaming_ || cycle_ < drained_cycle_)) return;
  turn.job->start_cycle = std::min(turn.job->start_cycle, cycle_);
  // An empty command loads nothing, and holds the array for one cycle.
  if (is_empty && streaming_) return;
  if (!is_empty) loading_ = turn;
  waiting_.pop_front();
}

SystolicArray::Rows SystolicArray::Advance(Turn& turn, int64_t all_rows,
                                           double rows_per_cycle) const {
  const int64_t first = turn.rows;
  ++turn.cycles;
  while (turn.rows < all_rows && (turn.rows + 1) / rows_per_cycle <= turn.cycles) ++turn.rows;
  if (!turn.job->operands) return {};
  return {turn.job, turn.pass, first, turn.rows - first};
}

void SystolicArray::Stream(Wave& wave) {
  if (latch_cycles_left_ > 0) {
    --latch_cycles_left_;
    return;
  }
  const MatmulDescriptor& matmul = streaming_->job->matmul;
  const int64_t padded_rows = RoundUp(matmul.m, config_.granule_rows);
  wave.inputs = Advance(*streaming_, padded_rows, config_.RowsPerCycle(FormatOf(matmul)));
  const Rows& inputs = wave.inputs;
  wave.sums.resize(inputs.count * config_.cols);
  for (int64_t input = inputs.first; input < inputs.first + inputs.count; ++input) {
    for (int64_t row = 0; row < config_.rows; ++row) {
      wave.activations.push_back(inputs.job->operands->Activation(inputs.pass, input, row));
    }
  }
  if (streaming_->rows < padded_rows) return;
  wave.ends_job = inputs.job && inputs.pass + 1 == PassCount(matmul);
  drained_cycle_ = cycle_ + stages();
  streaming_.reset();
}

// Within a stage, each anti-diagonal feeds the next with no register between them.
void SystolicArray::CrossStage(Wave& wave) {
  const size_t stage = cycle_ - wave.entered;
  const int last_row = static_cast<int>(config_.rows - 1);
  const int last_col = static_cast<int>(config_.cols - 1);
  for (int diagonal = first_diagonals_[stage]; diagonal < first_diagonals_[stage + 1]; ++diagonal) {
    for (int row = std::max(0, diagonal - last_col); row <= std::min(diagonal, last_row); ++row) {
      const int col = diagonal - row;
      MoveWeights(wave, row, col);
      int lane = 0;
      for (; lane < wave.inputs.count; ++lane) Multiply(wave, row, col, lane);
      for (; lane < wave.stale_lanes; ++lane) listener_.OnIdle(cycle_, row, col, lane);
    }
  }
}

void SystolicArray::MoveWeights(const Wave& wave, int row, int col) {
  Cell& cell = cells_[row * config_.cols + col];
  if (wave.latched) {
    cell.weight = cell.staged_weight;
    listener_.OnWeight(cycle_, row, col, /*is_staged=*/false, ValueOf(*wave.latched, cell.weight));
  }
  const Rows& weights = wave.weights;
  if (row < weights.first || row >= weights.first + weights.count) return;
  const bool is_staged = config_.weight_double_buffering;
  const uint32_t weight = weights.job->operands->Weight(weights.pass, row, col);
  (is_staged ? cell.staged_weight : cell.weight) = weight;
  listener_.OnWeight(cycle_, row, col, is_staged, ValueOf(*weights.job, weight));
}

void SystolicArray::Multiply(Wave& wave, int row, int col, int lane) {
  const ArrayJob& job = *wave.inputs.job;
  const uint32_t activation = wave.activations[lane * config_.rows + row];
  uint32_t& sum = wave.sums[lane * config_.cols + col];
  if (row == 0) sum = SumFromAbove(wave.inputs, wave.inputs.first + lane, col);
  // Cells past k hand the sum on as it is, since adding a zero would turn -0 into +0.
  if (row < static_cast<int64_t>(job.matmul.k)) {
    sum = job.operands->MultiplyAdd(activation, cells_[row * config_.cols + col].weight, sum);
  }
  listener_.OnProduct(cycle_, row, col, lane, ValueOf(job, activation), ValueOf(job, sum));
  if (row + 1 == config_.rows) Collect(wave.inputs, col, lane, sum);
}

// The passes of a split float go into one sum, which comes round to the top of its column again.
uint32_t SystolicArray::SumFromAbove(const Rows& inputs, int64_t input, int col) const {
  ArrayJob& job = *inputs.job;
  const ArrayOperands& operands = *job.operands;
  if (!operands.is_float() || input >= job.matmul.m || col >= int64_t{job.matmul.n}) return 0;
  const size_t index = input * job.matmul.n + col;
  if (job.passes_done[index] == inputs.pass) return job.results[index];
  ++job.forwarded_sums;
  uint32_t sum = 0;
  for (int pass = 0; pass < inputs.pass; ++pass) {
    for (int64_t depth = 0; depth < job.matmul.k; ++depth) {
      sum = operands.MultiplyAdd(operands.Activation(pass, input, depth),
                                 operands.Weight(pass, depth, col), sum);
    }
  }
  return sum;
}

void SystolicArray::Collect(const Rows& inputs, int col, int lane, uint32_t sum) {
  ArrayJob& job = *inputs.job;
  const int64_t input = inputs.first + lane;
  if (input >= job.matmul.m || col >= int64_t{job.matmul.n}) return;
  const size_t index = input * job.matmul.n + col;
  uint32_t& result = job.results[index];
  result = job.operands->is_float() ? sum : result + (sum << job.operands->ShiftOf(inputs.pass));
  if (++job.passes_done[index] < PassCount(job.matmul)) return;
  result = job.operands->Land(input, col, result);
  listener_.OnResult(cycle_, col, lane, ValueOf(job, result));
}

}  // namespace tpuvp
