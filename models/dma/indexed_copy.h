#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "models/arch/isa/commands/indexed_copy.h"
#include "models/dma/copy_plan.h"
#include "models/kernel/entry.h"

namespace tpuvp {

// A tpu.gather or a tpu.scatter, as the plain copies that it stands for.
class IndexedCopy {
 public:
  // Takes any bytes as a descriptor; throws BadCopy.
  IndexedCopy(const Command& command, const MemorySizes& sizes);

  // With the whole table as one end.
  const CopyPlan& reach() const { return reach_; }
  // Of a plan with those ends, or without one: the table's rows that are visited, wherever they
  // lie.
  CopyPlan Visiting(CopyPlan plan) const;

  // In VMEM.
  uint64_t indices_address() const { return descriptor_.indices; }
  uint64_t indices_bytes() const {
    return uint64_t{descriptor_.count} * BytesOf(descriptor_.index_type);
  }

  // In place of those that a timing-only run does not know.
  std::vector<uint8_t> RandomIndices(uint64_t seed) const;

  // Calls `copy` for each row in order.
  void ForEachRow(const std::vector<uint8_t>& indices,
                  const std::function<void(const DmaDescriptor&)>& copy) const;

 private:
  void Check(const MemorySizes& sizes) const;

  IndexedCopyDescriptor descriptor_;
  bool gathers_;
  CopyPlan reach_;
};

}  // namespace tpuvp
