#include "models/dma/dma_engine.h"

#include <fmt/core.h>

#include <algorithm>
#include <variant>

#include "models/dma/indexed_copy.h"
#include "models/memory/hbm_flips.h"

namespace tpuvp {
namespace {

uint64_t HbmCyclesOf(const PortDemands& demands) {
  for (const auto& [port, cycles] : demands) {
    if (port == MemoryPorts::kHbm) return static_cast<uint64_t>(cycles);
  }
  return 0;
}

}  // namespace

DmaEngine::DmaEngine(const sc_core::sc_module_name& name, const Place& place,
                     const DmaConfig& config, MemorySystem& memories, TraceScope core_scope)
    : QueueUnit(name, place, kFirstDmaQueue, static_cast<int>(config.queues), core_scope),
      sizes_(memories.ports().sizes()),
      flips_(memories.hbm_flips()),
      timing_(config, memories.ports(), place.core),
      mover_(*this, memories, scalar_memory,
             [this](const EntryId& origin, uint64_t pc, const Fault& fault) {
               Fail(origin, pc, fault.what());
             }),
      live_(place, memories, scalar_memory),
      client_(memories.arbiter().Attach(bandwidth_)),
      max_in_flight_(config.copies_in_flight),
      start_cycles_(config.start_cycles) {
  if (MemorySockets* sockets = memories.arbiter().sockets()) {
    tracer_ = std::make_unique<CopyTracer>(*sockets, place.core);
  }
}

bool DmaEngine::HasRoom(QueueId queue) const {
  return in_flight_[queue - kFirstDmaQueue] < max_in_flight_;
}

void DmaEngine::OnReset() {
  QueueUnit::OnReset();
  mover_.Abandon();
  live_.Reset();
  in_flight_ = {};
  pipelined_parts_.clear();
  incoming_granules_ = 0;
  sending_ = {};
  passing_ = {};
  passing_lists_ = {};
  arrived_bytes_.clear();
}

void DmaEngine::ListMemory(WorkingSet& set) const {
  QueueUnit::ListMemory(set);
  set.Add(*this);
  sending_.ListMemory(set);
  passing_.ListMemory(set);
}

Cycle DmaEngine::Start(Command& command, Cycle now) try {
  command.Is(kDmaCommand) ? StartCopy(command, now) : StartIndexed(command, now);
  ++in_flight_[command.id.queue - kFirstDmaQueue];
  return now + 1;
} catch (const BadCopy& bad) {
  throw Fault(fmt::format("bad copy: {}", bad.what()));
}

void DmaEngine::StartCopy(Command& command, Cycle now) {
  const auto descriptor = command.Read<DmaDescriptor>();
  if (const auto plan = PlanHostCopy(descriptor, sizes_)) return StartHostCopy(command, *plan, now);
  const CopyPlan plan = CheckedPlan(descriptor);
  command.work.AddRead(plan.source.space, plan.source.bytes.bytes());
  command.work.AddWrite(plan.destination.space, plan.bytes());

  if (IsRemote(descriptor.peer)) return Offer(command, plan, now);
  StartLocal(command, plan, mover_.TimedPart(plan), CoreOf(descriptor.peer), now);
}

void DmaEngine::StartLocal(Command& command, const CopyPlan& whole, const CopyPlan& timed, int core,
                           Cycle now) {
  // The way to the arbiter is the first cycle of the latency.
  Request(command.id.queue - kFirstDmaQueue, timing_.DemandsOf(timed, core),
          timing_.LatencyOf(timed, core) - 1, &command,
          tracer_ ? tracer_->OfCopy(timed, command.id.queue, core) : nullptr, now);
  if (!mover_.Pipelines(whole)) return;
  pipelined_parts_[&command] = 2;
  MoveExternally(command, start_cycles_,
                 [this, &command](Cycle moved) { FinishLocal(command, moved); });
}

Cycle DmaEngine::Advance(Cycle now) {
  mover_.Advance(now);
  while (bandwidth_.inbox().HasDue(now)) {
    const TransferDone done = bandwidth_.inbox().Pop();
    if (done.token != nullptr) {
      FinishLocal(*static_cast<Command*>(done.token), now);
    } else {
      FinishPassing(static_cast<Stream>(done.stream % kStreamsOfACore), now);
    }
  }
  while (from_router.inbox().HasDue(now)) {
    ToDmaEngine message = from_router.inbox().Pop();
    std::visit([&](auto& body) { Handle(body, now); }, static_cast<ToDmaEngine::variant&>(message));
  }
  return kNever;
}

void DmaEngine::FinishLocal(Command& command, Cycle now) {
  if (!mover_.has_external_hbm()) return EndAt(command, now);
  if (const auto parts = pipelined_parts_.find(&command); parts != pipelined_parts_.end()) {
    if (--parts->second > 0) return;
    pipelined_parts_.erase(parts);
    return EndAt(command, now);
  }
  MoveExternally(command, 0, [this, &command](Cycle moved) { EndAt(command, moved); });
}

void DmaEngine::MoveExternally(Command& command, Cycle delay_cycles,
                               std::function<void(Cycle)> then) {
  const CopyPlan plan = command.Is(kDmaCommand) ? PlanCopy(command.Read<DmaDescriptor>(), sizes_)
                                                : IndexedCopy(command, sizes_).reach();
  if (run().timing_only && !mover_.Blocks(plan)) return then(now());
  // The move may outlast a reset, and so its command.
  const auto move = [this, command, plan] {
    if (!command.Is(kDmaCommand)) return MoveIndexedExternally(command);
    const auto descriptor = command.Read<DmaDescriptor>();
    mover_.Copy(descriptor, plan, CoreOf(descriptor.peer));
  };
  mover_.MoveExternally(plan, command.id, command.pc, move, std::move(then), delay_cycles);
}

void DmaEngine::End(Command& command, Cycle now) {
  --in_flight_[command.id.queue - kFirstDmaQueue];
  if (!command.Is(kDmaCommand)) {
    if (run().timing_only || !mover_.has_external_hbm()) MoveIndexed(command);
    return;
  }
  const auto descriptor = command.Read<DmaDescriptor>();
  if (!IsRemote(descriptor.peer)) {
    const std::optional<HostCopyPlan> with_host = PlanHostCopy(descriptor, sizes_);
    with_host ? FollowHostCopy(command, *with_host) : MoveLocal(command, descriptor);
    if (descriptor.arrival_semaphore != kNoSemaphore) {
      Signal(ArrivalSignal(command, descriptor.peer, descriptor.arrival_semaphore), now);
    }
  }
  if (descriptor.done_semaphore != kNoSemaphore) {
    Signal(DoneSignal(command, descriptor.done_semaphore), now);
  }
}

void DmaEngine::MoveLocal(const Command& command, const DmaDescriptor& descriptor) {
  if (flips_ != nullptr) {
    const CopyPlan plan = PlanCopy(descriptor, sizes_);
    MeetFlips(descriptor, plan, {0, plan.bytes()}, command.id, OccasionOf(command));
  }
  if (run().timing_only) {
    live_.Copy(descriptor, command.region, CoreOf(descriptor.peer));
  } else if (!mover_.has_external_hbm()) {
    mover_.Copy(descriptor, PlanCopy(descriptor, sizes_), CoreOf(descriptor.peer));
  }
}

void DmaEngine::MeetFlips(const DmaDescriptor& descriptor, const CopyPlan& plan, StreamRange range,
                          const EntryId& origin, const Occasion& occasion) {
  flips_->AdvanceTo(occasion.cycle);
  const auto is_near_a_flip = [this](const CopyEnd& end) {
    const auto [first, past_last] = end.bytes.Hull();
    return end.space == MemorySpace::kHbm && !end.empty() &&
           flips_->AnyWithin(first, past_last - first);
  };
  if (is_near_a_flip(plan.source)) {
    VisitRows(descriptor, range, /*of_source=*/true, [&](uint64_t address, uint64_t bytes) {
      if (const auto word = flips_->Read(address - kHbmBase, bytes, occasion)) {
        Fail(origin, occasion.pc, UncorrectableText(kHbmBase + *word));
      }
    });
  }
  if (is_near_a_flip(plan.destination)) {
    VisitRows(descriptor, range, /*of_source=*/false, [&](uint64_t address, uint64_t bytes) {
      flips_->Write(address - kHbmBase, bytes, occasion);
    });
  }
}

CopyPlan DmaEngine::CheckedPlan(const DmaDescriptor& descriptor) const {
  const Peer peer = descriptor.peer;
  if (peer != kThisCore && !run().NamesACore(peer)) {
    throw BadCopy(fmt::format("its peer is {}, and the cores are 1 to {}", peer,
                              run().chip_count * run().cores_per_chip));
  }
  const CopyPlan plan = PlanCopy(descriptor, sizes_);
  if (peer != kThisCore && peer != place().peer() &&
      plan.destination.space == MemorySpace::kScalar) {
    throw BadCopy("its destination is in the scalar memory of another core");
  }
  return plan;
}

bool DmaEngine::IsRemote(Peer peer) const {
  return peer != kThisCore && run().ChipOf(peer) != place().chip;
}

int DmaEngine::CoreOf(Peer peer) const {
  return peer == kThisCore ? place().core : run().CoreOf(peer);
}

void DmaEngine::Request(int stream, const PortDemands& demands, Cycle latency_cycles, void* token,
                        TracedAccesses traced, Cycle now) {
  if (token != nullptr) static_cast<Command*>(token)->work.hbm_cycles = HbmCyclesOf(demands);
  const auto id = static_cast<StreamId>(place().core * kStreamsOfACore + stream);
  bandwidth_.Send({demands, std::max<Cycle>(latency_cycles, 1), token, id, client_, /*order=*/0,
                   std::move(traced)},
                  now + 1);
}

}  // namespace tpuvp
