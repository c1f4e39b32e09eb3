#pragma once

#include <cstdint>
#include <functional>

#include "models/arch/isa/commands/dma.h"

// Moves the bytes of a descriptor that PlanCopy has passed. A copy's *stream* is its rows in order,
// padding included, with no gaps.

namespace tpuvp {

// The memory at one end of a copy: host memory if `data` is set, otherwise one call for each row.
struct RowMemory {
  uint8_t* data = nullptr;
  uint64_t data_address = 0;  // Of data[0], as a descriptor would give it.
  std::function<void(uint64_t address, uint8_t* row, uint64_t bytes)> transport;
};

struct StreamRange {
  int64_t offset = 0;
  int64_t bytes = 0;
};

// Both ends are in host memory, and share no bytes.
void CopyRows(const DmaDescriptor& descriptor, int64_t bytes, const RowMemory& source,
              const RowMemory& destination);

// `stream` holds just the range.
void GatherRows(const DmaDescriptor& descriptor, StreamRange range, const RowMemory& source,
                uint8_t* stream);
void ScatterRows(const DmaDescriptor& descriptor, StreamRange range, uint8_t* stream,
                 const RowMemory& destination);

// Each stretch of bytes that the range reads, or else that it writes.
void VisitRows(const DmaDescriptor& descriptor, StreamRange range, bool of_source,
               const std::function<void(uint64_t address, uint64_t bytes)>& visit);

}  // namespace tpuvp
