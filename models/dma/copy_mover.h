#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "models/dma/copy_plan.h"
#include "models/dma/copy_rows.h"
#include "models/kernel/block.h"
#include "models/kernel/inbox.h"
#include "models/memory/bursts.h"
#include "models/memory/memory_link.h"
#include "models/memory/memory_system.h"

namespace tpuvp {

// Moves the values of one engine's copies through its sockets: by DMI wherever that is granted. In
// a timing-only run it reaches only scalar memory and a pipelined HBM, and takes the rest for
// zeros.
class CopyMover {
 public:
  using FaultHandler = std::function<void(const EntryId& origin, uint64_t pc, const Fault& fault)>;

  CopyMover(Block& engine, MemorySystem& memories, MemoryLink& scalar_memory,
            FaultHandler on_fault);

  void Copy(const DmaDescriptor& descriptor, const CopyPlan& plan, int destination_core);
  // Copies of one row each, within this core. All are read before any is written.
  void CopyTogether(const std::vector<DmaDescriptor>& rows);
  // Part of the stream of a copy that leaves the chip or comes to it.
  std::vector<uint8_t> Gather(const DmaDescriptor& descriptor, const CopyPlan& plan,
                              StreamRange range);
  void Scatter(const DmaDescriptor& descriptor, const CopyPlan& plan, StreamRange range,
               std::vector<uint8_t>& stream);

  // Fills `bytes` from this core's VMEM, which must hold them.
  void ReadVmem(uint64_t address, std::vector<uint8_t>& bytes);

  bool has_external_hbm() const { return hbm_is_external_; }
  // Whether an end is in an external HBM that keeps its own time: it is pipelined or refuses DMI.
  bool Blocks(const CopyPlan& plan);
  // Whether an end is in a pipelined HBM.
  bool Pipelines(const CopyPlan& plan) const;
  // Without the ends that keep their own time.
  CopyPlan TimedPart(CopyPlan plan);
  // Calls `move`, in a thread and after the delay if the plan would block, and then has the
  // engine's method call `then`. A Fault goes to the handler instead.
  void MoveExternally(const CopyPlan& plan, const EntryId& origin, uint64_t pc,
                      std::function<void()> move, std::function<void(Cycle)> then,
                      Cycle delay_cycles = 0);
  // The engine calls this in every Step.
  void Advance(Cycle now);
  // Moves under way end after their current transaction, and call nothing back.
  void Abandon();

 private:
  struct Moved {
    std::function<void(Cycle)> then;
    uint64_t order;
    uint64_t sender() const { return order; }
  };

  MemoryLink& LinkTo(MemorySpace space, int core);
  // What is read through it is there once the bursts have drained.
  RowMemory Open(const CopyEnd& end, int core, MemoryAccess access, Bursts& bursts);
  bool Blocks(const CopyEnd& end, MemoryAccess access);

  Block& engine_;
  const MemorySizes& sizes_;
  MemoryLink& scalar_memory_;
  FaultHandler on_fault_;
  std::array<std::unique_ptr<MemoryLink>, 2> vmem_;
  std::unique_ptr<MemoryLink> cmem_;
  MemoryLink hbm_{"hbm"};
  ExternalMemory* const pipelined_hbm_;  // May be null.
  const bool hbm_is_external_;
  uint64_t external_moves_ = 0;
  uint64_t epoch_ = 0;
  Inbox<Moved> moved_;
};

}  // namespace tpuvp
