// The part of DmaEngine that runs tpu.gather and tpu.scatter.

#include "models/dma/dma_engine.h"
#include "models/dma/indexed_copy.h"
#include "models/kernel/fault_ledger.h"

namespace tpuvp {

// Its time and its bytes are those of indices that are all in range and far apart.
void DmaEngine::StartIndexed(Command& command, Cycle now) {
  const IndexedCopy copy(command, sizes_);
  const CopyPlan visited = copy.Visiting(copy.reach());
  command.work.AddRead(MemorySpace::kVmem, copy.indices_bytes());
  command.work.AddRead(visited.source.space, visited.source.bytes.bytes());
  command.work.AddWrite(visited.destination.space, visited.bytes());
  StartLocal(command, visited, copy.Visiting(mover_.TimedPart(copy.reach())), place().core, now);
}

void DmaEngine::MoveIndexedExternally(const Command& command) {
  const IndexedCopy copy(command, sizes_);
  std::vector<uint8_t> indices(copy.indices_bytes());
  if (indices.empty()) return;
  if (!run().timing_only) {
    mover_.ReadVmem(copy.indices_address(), indices);
  } else if (!live_.ReadVmem(copy.indices_address(), indices)) {
    indices = copy.RandomIndices(command.id.sequence);
  }
  std::vector<DmaDescriptor> rows;
  copy.ForEachRow(indices, [&](const DmaDescriptor& row) { rows.push_back(row); });
  if (mover_.Pipelines(copy.reach())) return mover_.CopyTogether(rows);
  for (const DmaDescriptor& row : rows) mover_.Copy(row, PlanCopy(row, sizes_), place().core);
}

void DmaEngine::MoveIndexed(const Command& command) {
  const IndexedCopy copy(command, sizes_);
  std::vector<uint8_t> indices(copy.indices_bytes());
  if (indices.empty()) return;
  if (!run().timing_only) {
    mover_.ReadVmem(copy.indices_address(), indices);
  } else if (!live_.ReadVmem(copy.indices_address(), indices)) {
    return live_.ForgetResultsOf(command);
  }
  copy.ForEachRow(indices, [&](const DmaDescriptor& row) {
    const CopyPlan plan = PlanCopy(row, sizes_);
    if (flips_ != nullptr) MeetFlips(row, plan, {0, plan.bytes()}, command.id, OccasionOf(command));
    run().timing_only ? live_.Copy(row, command.region, place().core)
                      : mover_.Copy(row, plan, place().core);
  });
}

}  // namespace tpuvp
