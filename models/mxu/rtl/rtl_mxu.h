#pragma once

#include <deque>
#include <optional>

#include "models/mxu/mxu.h"
#include "models/mxu/rtl/array_driver.h"
#include "models/mxu/rtl/rtl_library.h"

namespace tpuvp {

// A matrix unit whose array is Verilated RTL, clocked in step with the chip while it has work.
class RtlMxu final : public Mxu {
 public:
  // `chip` and `library` must outlive the unit.
  RtlMxu(const sc_core::sc_module_name& name, const Place& place, const ChipConfig& chip, int index,
         const RtlLibrary& library, TraceScope core_scope = {});

 private:
  struct Running {
    Command* command;
    RtlJob job;
  };

  Cycle Start(Command& command, Cycle now) override;
  Cycle Advance(Cycle now) override;
  bool HasRoom(QueueId queue) const override;
  void End(Command& command, Cycle now) override;
  void Compute(const MatmulDescriptor& matmul, uint8_t* memory, Work& work) override;
  void OnReset() override;

  void CheckTypes(const MatmulDescriptor& matmul) const;

  const RtlLibrary& library_;
  std::optional<ArrayDriver> driver_;  // Made at first use.
  std::deque<Running> running_;        // Oldest first.
  size_t drained_ = 0;                 // How many of those have left the array.
  Cycle unclocked_cycle_ = 0;          // The first that the array has not run.
};

}  // namespace tpuvp
