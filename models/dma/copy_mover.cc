#include "models/dma/copy_mover.h"

#include <algorithm>
#include <utility>

namespace tpuvp {
namespace {

constexpr int64_t kStagingBytes = 1 << 20;

}  // namespace

CopyMover::CopyMover(Block& engine, MemorySystem& memories, MemoryLink& scalar_memory,
                     FaultHandler on_fault)
    : engine_(engine),
      scalar_memory_(scalar_memory),
      on_fault_(std::move(on_fault)),
      hbm_is_external_(memories.external_hbm() != nullptr && !engine.run().timing_only),
      moved_(engine) {
  for (int core = 0; core < engine.run().cores_per_chip; ++core) {
    vmem_.at(core)
        .emplace(core == 0 ? "vmem0" : "vmem1")
        .bind(memories.AddSocket(MemorySpace::kVmem, core));
  }
  if (memories.ports().SizeOf(MemorySpace::kCmem) != 0) {
    cmem_.emplace("cmem").bind(memories.AddSocket(MemorySpace::kCmem));
  }
  hbm_.bind(memories.AddSocket(MemorySpace::kHbm));
}

void CopyMover::Copy(const DmaDescriptor& descriptor, const CopyPlan& plan, int destination_core) {
  if (plan.destination.empty()) return;
  const auto source = [&] { return Open(plan.source, engine_.place().core, MemoryAccess::kRead); };
  const auto destination = [&] {
    return Open(plan.destination, destination_core, MemoryAccess::kWrite);
  };
  // To open one end can move the other, but only the first time.
  if (plan.source.space == plan.destination.space) {
    source();
    destination();
  }
  const bool interleaved = plan.EndsInterleave();
  if (const RowMemory from = source(), to = destination();
      !from.transport && !to.transport && !interleaved) {
    return CopyRows(descriptor, plan.bytes(), from, to);
  }
  // Ends that interleave are read whole before they are written.
  const int64_t step = interleaved ? plan.bytes() : std::min(plan.bytes(), kStagingBytes);
  std::vector<uint8_t> stream(step);
  for (int64_t offset = 0; offset < plan.bytes(); offset += step) {
    // Each end is opened again, since the other may have waited and a grant does not outlast that.
    const StreamRange range{offset, std::min(step, plan.bytes() - offset)};
    GatherRows(descriptor, range, source(), stream.data());
    ScatterRows(descriptor, range, stream.data(), destination());
  }
}

std::vector<uint8_t> CopyMover::Gather(const DmaDescriptor& descriptor, const CopyPlan& plan,
                                       StreamRange range) {
  std::vector<uint8_t> stream(range.bytes);
  GatherRows(descriptor, range, Open(plan.source, engine_.place().core, MemoryAccess::kRead),
             stream.data());
  return stream;
}

void CopyMover::Scatter(const DmaDescriptor& descriptor, const CopyPlan& plan, StreamRange range,
                        std::vector<uint8_t>& stream) {
  ScatterRows(descriptor, range, stream.data(),
              Open(plan.destination, engine_.place().core, MemoryAccess::kWrite));
}

void CopyMover::ReadVmem(uint64_t address, std::vector<uint8_t>& bytes) {
  const uint8_t* data = LinkTo(MemorySpace::kVmem, engine_.place().core)
                            .Direct(address - kVmemBase, bytes.size(), MemoryAccess::kRead);
  if (data == nullptr) throw Fault("VMEM refused the DMA engine direct access");
  std::copy_n(data, bytes.size(), bytes.begin());
}

MemoryLink& CopyMover::LinkTo(MemorySpace space, int core) {
  if (space == MemorySpace::kVmem) return *vmem_[core];
  return space == MemorySpace::kCmem ? *cmem_ : hbm_;
}

RowMemory CopyMover::Open(const CopyEnd& end, int core, MemoryAccess access) {
  if (end.empty()) return {};
  if (end.space == MemorySpace::kScalar) {
    return {nullptr, 0, [this, access](uint64_t address, uint8_t* row, uint64_t bytes) {
              scalar_memory_.Immediate(access, address, row, bytes);
            }};
  }
  MemoryLink& link = LinkTo(end.space, core);
  const uint64_t base = WindowOf(end.space).base;
  const auto [first, past_last] = end.bytes.Hull();
  if (uint8_t* data = link.Direct(first, past_last - first, access)) return {data, base + first};
  return {
      nullptr, 0,
      [this, &link, base, access, epoch = epoch_](uint64_t address, uint8_t* row, uint64_t bytes) {
        sc_core::sc_time delay;
        link.Blocking(access, address - base, row, bytes, delay);
        sc_core::wait(delay);
        if (epoch != epoch_) throw Fault("the copy was abandoned");
      }};
}

bool CopyMover::Blocks(const CopyEnd& end, MemoryAccess access) {
  return hbm_is_external_ && end.space == MemorySpace::kHbm && Open(end, 0, access).transport;
}

CopyPlan CopyMover::TimedPart(CopyPlan plan) {
  if (Blocks(plan.source, MemoryAccess::kRead)) plan.source.bytes = {};
  if (Blocks(plan.destination, MemoryAccess::kWrite)) plan.destination.bytes = {};
  return plan;
}

void CopyMover::MoveExternally(const CopyPlan& plan, const EntryId& origin, uint64_t pc,
                               std::function<void()> move, std::function<void(Cycle)> then) {
  const auto succeeds = [this, origin, pc, epoch = epoch_, move = std::move(move)] {
    if (epoch != epoch_) return false;
    try {
      move();
      return true;
    } catch (const Fault& fault) {
      if (epoch == epoch_) on_fault_(origin, pc, fault);
      return false;
    }
  };
  if (!Blocks(plan.source, MemoryAccess::kRead) &&
      !Blocks(plan.destination, MemoryAccess::kWrite)) {
    if (succeeds()) then(engine_.now());
    return;
  }
  sc_core::sc_spawn([this, succeeds, then = std::move(then), order = external_moves_++] {
    if (succeeds()) moved_.Push(engine_.now() + 1, {then, order});
  });
}

void CopyMover::Advance(Cycle now) {
  while (moved_.HasDue(now)) moved_.Pop().then(now);
}

}  // namespace tpuvp
