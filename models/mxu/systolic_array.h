#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "models/arch/chip/tables/mxu.h"
#include "models/kernel/cycle.h"
#include "models/mxu/array_operands.h"

namespace tpuvp {

// One command on its way through a SystolicArray.
struct ArrayJob {
  MatmulDescriptor matmul;
  Cycle ready_cycle = 0;
  // Without them the job only takes its time, and the cells stay still.
  std::optional<ArrayOperands> operands;

  // Set by the array; but for the start, only if there are operands.
  Cycle start_cycle = kNever;
  Cycle end_cycle = kNever;
  std::vector<uint32_t> results;  // [m, n]
  std::vector<uint8_t> passes_done;
  // Sums that a pass needed before the pass ahead of it had brought them out of the array.
  int64_t forwarded_sums = 0;
};

// Is told what the registers hold. A cell keeps its values until it is told of others.
class ArrayListener {
 public:
  virtual ~ArrayListener() = default;
  // `is_staged` is for the register in which the next pass's weight waits.
  virtual void OnWeight(Cycle cycle, int row, int col, bool is_staged, double weight) = 0;
  virtual void OnProduct(Cycle cycle, int row, int col, int lane, double activation,
                         double sum) = 0;
  virtual void OnIdle(Cycle cycle, int row, int col, int lane) = 0;
  virtual void OnResult(Cycle cycle, int col, int lane, double result) = 0;
};

// A register-level model of the weight-stationary array, stepped a cycle at a time. It knows the
// chip's keys but not the formulas of matmul_timing.h, and so checks them. See
// docs/guide/read_a_waveform.md.
class SystolicArray {
 public:
  // Multipliers in each cell: one for each row that can enter in a cycle.
  static int LanesOf(const MxuConfig& config);

  SystolicArray(const MxuConfig& config, ArrayListener& listener);

  // Jobs start in this order, and none before its ready_cycle or before cycle().
  void Submit(const std::shared_ptr<ArrayJob>& job);
  // Runs the cycles before this one.
  void RunUntil(Cycle end);
  Cycle cycle() const { return cycle_; }
  // Whether a later cycle can still tell the listener anything, with no more jobs.
  bool is_active() const { return !waiting_.empty() || is_working(); }

 private:
  // A pass of a job, and how far it has come in loading or in streaming.
  struct Turn {
    std::shared_ptr<ArrayJob> job;
    int pass = 0;
    int64_t cycles = 0;
    int64_t rows = 0;
  };
  // Rows of a matrix that enter in one cycle.
  struct Rows {
    std::shared_ptr<ArrayJob> job;
    int pass = 0;
    int64_t first = 0;
    int64_t count = 0;
  };
  // One stage of pipeline registers: all that entered in one cycle, on its way across the cells.
  struct Wave {
    Cycle entered = 0;
    std::shared_ptr<ArrayJob> latched;  // Whose staged weights take over as the wave passes.
    bool ends_job = false;
    Rows weights;
    Rows inputs;
    int64_t stale_lanes = 0;            // Those that the wave ahead used.
    std::vector<uint32_t> activations;  // [lane, row of cells]
    std::vector<uint32_t> sums;         // [lane, column of cells]

    bool has_work() const { return latched || weights.count + inputs.count > 0; }
  };
  struct Cell {
    uint32_t weight = 0;
    uint32_t staged_weight = 0;
  };

  bool is_working() const { return loading_ || streaming_ || !waves_.empty() || lanes_in_use_ > 0; }
  Cycle stages() const { return first_diagonals_.size() - 1; }

  void Step();
  void RetireOldestWave();
  void StartNextTurn();
  Rows Advance(Turn& turn, int64_t all_rows, double rows_per_cycle) const;
  void Stream(Wave& wave);
  void CrossStage(Wave& wave);
  void MoveWeights(const Wave& wave, int row, int col);
  void Multiply(Wave& wave, int row, int col, int lane);
  uint32_t SumFromAbove(const Rows& inputs, int64_t input, int col) const;
  void Collect(const Rows& inputs, int col, int lane, uint32_t sum);

  const MxuConfig config_;
  ArrayListener& listener_;
  // Stage s of the pipeline is the anti-diagonals from first_diagonals_[s] up to the next stage's.
  std::vector<int> first_diagonals_;
  std::vector<Cell> cells_;
  std::deque<Wave> waves_;  // Oldest first.
  std::deque<Turn> waiting_;
  std::optional<Turn> loading_;
  std::optional<Turn> streaming_;
  int64_t latch_cycles_left_ = 0;
  int64_t lanes_in_use_ = 0;
  Cycle drained_cycle_ = 0;
  Cycle cycle_ = 0;
};

}  // namespace tpuvp
