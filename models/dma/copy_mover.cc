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
      sizes_(memories.ports().sizes()),
      scalar_memory_(scalar_memory),
      on_fault_(std::move(on_fault)),
      pipelined_hbm_(memories.pipelined_hbm()),
      hbm_is_external_(memories.external_hbm() != nullptr),
      moved_(engine) {
  const bool moves_bytes = !engine.run().timing_only || hbm_is_external_;
  for (int core = 0; moves_bytes && core < engine.run().cores_per_chip; ++core) {
    vmem_.at(core) = std::make_unique<MemoryLink>(core == 0 ? "vmem0" : "vmem1");
    vmem_[core]->bind(memories.AddSocket(MemorySpace::kVmem, core));
  }
  if (moves_bytes && memories.ports().SizeOf(MemorySpace::kCmem) != 0) {
    cmem_ = std::make_unique<MemoryLink>("cmem");
    cmem_->bind(memories.AddSocket(MemorySpace::kCmem));
  }
  hbm_.bind(memories.AddSocket(MemorySpace::kHbm));
}

void CopyMover::Copy(const DmaDescriptor& descriptor, const CopyPlan& plan, int destination_core) {
  if (plan.destination.empty()) return;
  Bursts bursts;
  const auto source = [&] {
    return Open(plan.source, engine_.place().core, MemoryAccess::kRead, bursts);
  };
  const auto destination = [&] {
    return Open(plan.destination, destination_core, MemoryAccess::kWrite, bursts);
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
    bursts.Drain();
    ScatterRows(descriptor, range, stream.data(), destination());
  }
  bursts.Drain();
}

void CopyMover::CopyTogether(const std::vector<DmaDescriptor>& rows) {
  if (rows.empty()) return;
  const int core = engine_.place().core;
  const StreamRange range{0, static_cast<int64_t>(rows.front().row_bytes)};
  std::vector<uint8_t> stream(rows.size() * range.bytes);
  Bursts bursts;
  for (size_t row = 0; row < rows.size(); ++row) {
    const CopyEnd source = PlanCopy(rows[row], sizes_).source;
    GatherRows(rows[row], range, Open(source, core, MemoryAccess::kRead, bursts),
               stream.data() + row * range.bytes);
  }
  bursts.Drain();
  for (size_t row = 0; row < rows.size(); ++row) {
    const CopyEnd destination = PlanCopy(rows[row], sizes_).destination;
    ScatterRows(rows[row], range, stream.data() + row * range.bytes,
                Open(destination, core, MemoryAccess::kWrite, bursts));
  }
  bursts.Drain();
}

std::vector<uint8_t> CopyMover::Gather(const DmaDescriptor& descriptor, const CopyPlan& plan,
                                       StreamRange range) {
  std::vector<uint8_t> stream(range.bytes);
  Bursts bursts;
  GatherRows(descriptor, range,
             Open(plan.source, engine_.place().core, MemoryAccess::kRead, bursts), stream.data());
  bursts.Drain();
  return stream;
}

void CopyMover::Scatter(const DmaDescriptor& descriptor, const CopyPlan& plan, StreamRange range,
                        std::vector<uint8_t>& stream) {
  Bursts bursts;
  ScatterRows(descriptor, range, stream.data(),
              Open(plan.destination, engine_.place().core, MemoryAccess::kWrite, bursts));
  bursts.Drain();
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

RowMemory CopyMover::Open(const CopyEnd& end, int core, MemoryAccess access, Bursts& bursts) {
  if (end.empty()) return {};
  if (end.space == MemorySpace::kScalar) {
    return {nullptr, 0, [this, access](uint64_t address, uint8_t* row, uint64_t bytes) {
              scalar_memory_.Immediate(access, address, row, bytes);
            }};
  }
  if (end.space == MemorySpace::kHbm && pipelined_hbm_ != nullptr) {
    return {nullptr, 0, [this, access, &bursts](uint64_t address, uint8_t* row, uint64_t bytes) {
              bursts.Post(*pipelined_hbm_, access, address - kHbmBase, row, bytes);
            }};
  }
  if (engine_.run().timing_only && !Blocks(end, access))
    return {nullptr, 0, [](uint64_t, uint8_t*, uint64_t) {}};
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
  if (!hbm_is_external_ || end.empty() || end.space != MemorySpace::kHbm) return false;
  const auto [first, past_last] = end.bytes.Hull();
  return pipelined_hbm_ != nullptr || hbm_.Direct(first, past_last - first, access) == nullptr;
}

bool CopyMover::Blocks(const CopyPlan& plan) {
  return Blocks(plan.source, MemoryAccess::kRead) || Blocks(plan.destination, MemoryAccess::kWrite);
}

bool CopyMover::Pipelines(const CopyPlan& plan) const {
  const auto is_hbm = [](const CopyEnd& end) {
    return !end.empty() && end.space == MemorySpace::kHbm;
  };
  return pipelined_hbm_ != nullptr && (is_hbm(plan.source) || is_hbm(plan.destination));
}

CopyPlan CopyMover::TimedPart(CopyPlan plan) {
  if (Blocks(plan.source, MemoryAccess::kRead)) plan.source.bytes = {};
  if (Blocks(plan.destination, MemoryAccess::kWrite)) plan.destination.bytes = {};
  return plan;
}

void CopyMover::MoveExternally(const CopyPlan& plan, const EntryId& origin, uint64_t pc,
                               std::function<void()> move, std::function<void(Cycle)> then,
                               Cycle delay_cycles) {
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
  if (!Blocks(plan)) {
    if (succeeds()) then(engine_.now());
    return;
  }
  sc_core::sc_spawn([this, succeeds, then = std::move(then), order = external_moves_++,
                     delay_cycles] {
    if (delay_cycles > 0)
      sc_core::wait(sc_core::sc_time::from_value(delay_cycles * engine_.clock().period_ticks()));
    if (succeeds()) moved_.Push(engine_.now() + 1, {then, order});
  });
}

void CopyMover::Abandon() {
  ++epoch_;
  if (pipelined_hbm_ != nullptr) pipelined_hbm_->Abandon();
}

void CopyMover::Advance(Cycle now) {
  while (moved_.HasDue(now)) moved_.Pop().then(now);
}

}  // namespace tpuvp
