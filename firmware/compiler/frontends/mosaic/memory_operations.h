#pragma once

#include <optional>
#include <string>
#include <vector>

#include "firmware/compiler/frontends/mosaic/value_table.h"

namespace tpuvp::compiler::mosaic {

// Scratch memory or semaphores.
Ref AllocateRef(const Type& type, const std::string& name, KernelWriter& writer);

// Mosaic's operations on refs: views, loads, stores, copies and semaphores.
class MemoryOperations {
 public:
  MemoryOperations(KernelWriter& writer, const Survey& survey, ValueTable& values)
      : writer_(writer), survey_(survey), values_(values) {}

  // Returns false if the operation is none of them.
  bool Run(const Op& op);

 private:
  using Segments = std::vector<std::vector<ValueId>>;

  void Alloca(const Op& op);
  void BarrierSemaphore(const Op& op);
  void Slice(const Op& op);
  void Recast(const Op& op);
  void LoadScalar(const Op& op);
  void StoreScalar(const Op& op);
  void LoadVector(const Op& op);
  void StoreVector(const Op& op);
  void StartCopy(const Op& op);
  void AwaitCopy(const Op& op);
  void SignalSemaphore(const Op& op);
  void AwaitSemaphore(const Op& op);

  // Each character stands for a segment: '1' has one operand, '?' at most one and '*' any number.
  Segments SegmentsLike(const Op& op, std::string_view pattern) const;
  // What an access of this shape touches. Its ref and its indices are operands from `first` to
  // `end`.
  Ref PlaceOf(const Op& op, size_t first, size_t end, const Shape& shape);
  Expr SemaphoreOf(ValueId ref);
  std::optional<Expr> PeerOf(const std::vector<ValueId>& device, const std::vector<ValueId>& core);
  bool NeedsLedger(ValueId semaphore) const;
  // The bytes and the number of the copies that have yet to be waited for on a semaphore.
  std::pair<Ref, Ref> LedgerOf(const Expr& semaphore);

  KernelWriter& writer_;
  const Survey& survey_;
  ValueTable& values_;
  std::optional<BufferId> ledger_;
};

}  // namespace tpuvp::compiler::mosaic
