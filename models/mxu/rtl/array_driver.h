#pragma once

#include <deque>
#include <memory>

#include "models/arch/chip/tables/mxu.h"
#include "models/mxu/inexact_sums.h"
#include "models/mxu/rtl/shim/clocked_array.h"

namespace tpuvp {

// One command on its way through an RTL array.
struct RtlJob {
  MatmulDescriptor matmul;
  BytePass operands;  // If empty, the array gets zeros and no sums are kept.

  // Set by the driver.
  std::vector<uint32_t> sums;  // [m, n]
  int64_t array_cycles = 0;    // In which the array could take no other job's rows.
  int64_t beats = 0;
  int64_t beats_in = 0;
  int64_t beats_out = 0;
};

// The sequencer around an RTL array: it feeds the ports a cycle at a time, and collects the sums.
class ArrayDriver {
 public:
  // An array that does nothing for this long never will.
  static constexpr int64_t kPatienceCycles = 16384;

  // `config` must outlive the driver.
  ArrayDriver(std::unique_ptr<ClockedArray> array, const MxuConfig& config);

  bool is_busy() const { return !jobs_.empty(); }
  bool has_room() const { return config_.weight_double_buffering ? !loading_ : !is_busy(); }
  // The job begins in the coming cycle, and must stay in place until it ends.
  void Submit(RtlJob& job);
  // Runs a cycle, and says how many of the oldest jobs have ended with it. Throws
  // std::runtime_error if the array stops or breaks the protocol.
  int Tick();

 private:
  void Collect();
  void LatchIfDue();
  void CheckProgress(bool has_moved, const ClockedArray::Inputs& inputs);

  const std::unique_ptr<ClockedArray> array_;
  const MxuConfig& config_;
  const ClockedArray::Info info_ = array_->info();
  const ClockedArray::Buses buses_ = array_->buses();
  std::deque<RtlJob*> jobs_;  // Oldest first.
  RtlJob* loading_ = nullptr;
  RtlJob* streaming_ = nullptr;
  int64_t loaded_rows_ = 0;
  bool latches_ = false;
  int64_t latch_cycles_left_ = 0;
  int64_t stuck_cycles_ = 0;
};

}  // namespace tpuvp
