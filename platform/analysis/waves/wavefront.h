#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "models/kernel/entry.h"
#include "models/mxu/systolic_array.h"
#include "platform/analysis/waves/wave_selection.h"
#include "traces/waveform.h"

namespace tpuvp {

// Runs a register-level array beside one MXU, on the same commands, and traces its cells. It reads
// a command's operands once those ahead of it have ended, so it lags the kernel a little.
class Wavefront final : private ArrayListener {
 public:
  // `checks_cycles` is false when jitter moves the MXU's.
  Wavefront(const WavefrontChoice& choice, const MxuConfig& config, Waveform& waveform,
            VmemReader read, Cycle last_cycle, bool checks_cycles);

  // A command that is not shown only takes its time in the array.
  void OnStart(const Command& command, bool is_shown);
  void OnEnd(const Command& command);
  void Finish(Cycle end);

  // When the first row entered the array.
  Cycle first_product_cycle() const { return first_product_cycle_; }
  std::vector<std::string> Notices() const;

 private:
  struct Followed {
    std::shared_ptr<ArrayJob> job;
    bool is_shown = false;
    // What the MXU made of it.
    Cycle end_cycle = 0;
    std::vector<uint32_t> results;
  };
  struct LaneProbes {
    NumberProbe valid;
    NumberProbe activation;
    NumberProbe sum;
    bool is_valid = false;
  };
  struct CellProbes {
    NumberProbe weight;
    NumberProbe staged_weight;
    std::vector<LaneProbes> lanes;
  };

  void SubmitOldest();
  void RunUntil(Cycle end);
  CellProbes* ProbesOf(int row, int col);

  void OnWeight(Cycle cycle, int row, int col, bool is_staged, double weight) override;
  void OnProduct(Cycle cycle, int row, int col, int lane, double activation, double sum) override;
  void OnIdle(Cycle cycle, int row, int col, int lane) override;
  void OnResult(Cycle cycle, int col, int lane, double result) override;

  const WavefrontChoice choice_;
  const VmemReader read_;
  const Cycle last_cycle_;
  const bool checks_cycles_;
  const int lanes_;
  SystolicArray array_;
  std::vector<CellProbes> cells_;
  std::vector<NumberProbe> results_;  // [column, lane]
  std::deque<Followed> running_;      // On the MXU. Only the oldest is in the array.
  std::deque<Followed> unchecked_;    // Ended on the MXU, but not yet in the array.
  Cycle first_product_cycle_ = kNever;
  int64_t too_long_ = 0;
  int64_t different_ = 0;
  int64_t forwarded_sums_ = 0;
};

}  // namespace tpuvp
