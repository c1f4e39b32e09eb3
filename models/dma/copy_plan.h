#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string_view>

#include "models/arch/isa/commands/dma.h"
#include "models/arch/isa/memory_map.h"
#include "models/memory/memory_ports.h"
#include "models/memory/strided_bytes.h"

namespace tpuvp {

inline constexpr uint64_t kMaxCopyRows = uint64_t{1} << 32;
inline constexpr uint64_t kMaxHostCopyBytes = uint64_t{1} << 40;
// A copy whose two ends interleave is staged in host memory.
inline constexpr int64_t kMaxInterleavedCopyBytes = int64_t{1} << 30;

// What is wrong with a descriptor, in words for the firmware's author.
class BadCopy : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct CopyEnd {
  MemorySpace space = MemorySpace::kVmem;
  StridedBytes bytes;  // Joined. Empty if this end touches nothing.
  // Indices say where the rows lie, and `bytes` gives only their sizes and alignments.
  bool is_indexed = false;

  bool empty() const { return bytes.row_bytes == 0; }
};

// Where a descriptor reads and writes. Every byte of it lies inside its memory.
struct CopyPlan {
  CopyEnd source;  // Without the padding.
  CopyEnd destination;

  int64_t bytes() const { return destination.bytes.bytes(); }
  // Whether the ends could share bytes, if they are in the memories of one core.
  bool EndsInterleave() const;
};

// Takes any bytes as a descriptor; throws BadCopy, or Fault for bytes outside their memory. It does
// not look at the peer or the semaphores.
CopyPlan PlanCopy(const DmaDescriptor& descriptor, const MemorySizes& sizes);

// A copy with one end in the host's memory.
struct HostCopyPlan {
  bool to_host = false;
  int64_t bytes = 0;
  CopyPlan on_chip;  // Without that end.
};
// As PlanCopy, but nothing for a copy that does not touch the host's memory.
std::optional<HostCopyPlan> PlanHostCopy(const DmaDescriptor& descriptor, const MemorySizes& sizes);

// Evenly spaced rows, with a name for messages.
struct NamedRows {
  std::string_view role;
  uint64_t address;
  uint64_t row_bytes;
  int64_t count;
  int64_t stride;
};
// Throws Fault unless they all lie in one memory.
CopyEnd PlanRows(const NamedRows& rows, const MemorySizes& sizes);

// The positions of an axis that are read. Padding that is longer than the axis covers all of it.
inline int64_t UnpaddedCount(const DmaDescriptor& descriptor, int axis) {
  const int64_t count =
      int64_t{descriptor.count[axis]} - descriptor.pad_before[axis] - descriptor.pad_after[axis];
  return count > 0 ? count : 0;
}

}  // namespace tpuvp
