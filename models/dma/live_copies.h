#pragma once

#include <cstdint>
#include <vector>

#include "models/dma/copy_plan.h"
#include "models/dma/copy_rows.h"
#include "models/memory/live_work.h"
#include "models/memory/memory_link.h"
#include "models/memory/memory_system.h"

namespace tpuvp {

// What one engine's copies move in a timing-only run: the known bytes, and which those are.
//
// A *marked stream* is part of a copy's stream, and then a byte for each of its bytes that is 0 if
// the value is unknown. It is empty if all are.
class LiveCopies {
 public:
  LiveCopies(const Place& place, MemorySystem& memories, MemoryLink& scalar_memory)
      : place_(place),
        memories_(memories),
        scalar_memory_(scalar_memory),
        budget_(place.run->steering) {}

  // The descriptor must have passed PlanCopy.
  void Copy(const DmaDescriptor& descriptor, uint64_t region, int destination_core);
  // The two halves of a remote copy.
  std::vector<uint8_t> Gather(const DmaDescriptor& descriptor, StreamRange range);
  void Scatter(const DmaDescriptor& descriptor, StreamRange range, std::vector<uint8_t>& marked,
               int destination_core);

  // Fills `bytes` from this core's VMEM, and returns whether all are known.
  bool ReadVmem(uint64_t address, std::vector<uint8_t>& bytes) const;
  // All that a command of this core may write.
  void ForgetResultsOf(const Command& command);

  // The bytes of scalar memory that hold zeros in place of unknown values.
  KnownBytes& missing() { return missing_; }
  // Whether zeros have stood in for indices, as the program allows.
  bool assumed_indices() const { return assumed_indices_; }
  void Reset();

 private:
  // Where one end of a copy lies, short of its padding if it is the source.
  struct Hull {
    uint64_t first = 0;
    uint64_t end = 0;
    uint64_t bytes = 0;
    MemorySpace space = MemorySpace::kVmem;
  };

  static Hull SourceOf(const DmaDescriptor& descriptor);
  static Hull DestinationOf(const DmaDescriptor& descriptor);
  static Hull Reaching(uint64_t address, uint64_t row_bytes, const StridedBytes& shape);
  void CopyToScalarMemory(const DmaDescriptor& descriptor, int64_t bytes, uint64_t region);
  std::vector<uint8_t> Marked(const DmaDescriptor& descriptor, StreamRange range);

  const Place place_;
  MemorySystem& memories_;
  MemoryLink& scalar_memory_;
  LiveBudget budget_;
  KnownBytes missing_;
  bool assumed_indices_ = false;
};

}  // namespace tpuvp
