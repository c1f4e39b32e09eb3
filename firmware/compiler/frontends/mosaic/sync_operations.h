#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "firmware/compiler/frontends/mosaic/value_table.h"

namespace tpuvp::compiler::mosaic {

// A kernel's own copies, signals and waits.
//
// A TPU's DMA semaphore counts bytes, but a copy here adds only 1. So a semaphore counts in a unit
// that divides all its copies. A copy of n units signals n - 1 as it is issued, and the last when
// it ends. A wait for all the units that have been sent thus waits for every copy.
class SyncOperations {
 public:
  SyncOperations(KernelWriter& writer, const Survey& survey, ValueTable& values)
      : writer_(writer), survey_(survey), values_(values) {}

  // Returns false if the operation is none of them.
  bool Run(const Op& op);

 private:
  void BarrierSemaphore(const Op& op);
  void StartCopy(const Op& op);
  void AwaitCopy(const Op& op);
  void SignalSemaphore(const Op& op);
  void AwaitSemaphore(const Op& op);

  Expr SemaphoreOf(ValueId ref);
  std::optional<Expr> PeerOf(const std::vector<ValueId>& device, const std::vector<ValueId>& core);
  // The size of the data, in the unit of the semaphore.
  Expr UnitsOf(const Ref& data, ValueId semaphore);

  KernelWriter& writer_;
  const Survey& survey_;
  ValueTable& values_;
};

}  // namespace tpuvp::compiler::mosaic
