#include "platform/analysis/stalls/stall_finder.h"

#include <algorithm>
#include <utility>

#include "models/arch/isa/commands/dma.h"

namespace tpuvp {

StallFinder::StallFinder(const std::vector<int>& chips, int cores_per_chip, Listener listener)
    : cores_per_chip_(cores_per_chip), listener_(std::move(listener)) {
  for (const int chip : chips) {
    for (int core = 0; core < cores_per_chip; ++core) cores_[PeerOf(chip, core, cores_per_chip)];
  }
}

StallFinder::Core* StallFinder::CoreAt(Peer peer) {
  const auto core = cores_.find(peer);
  return core == cores_.end() ? nullptr : &core->second;
}

void StallFinder::OnStart(const Entry& entry, Cycle cycle) {
  Core* core = CoreAt(entry.id.core);
  if (core == nullptr) return;
  Queue& queue = core->queues[entry.id.queue];
  queue.running_commands += entry.is_command();
  if (entry.kind != EntryKind::kWait) return;
  Stall& wait = queue.stall.emplace(Stall{Stall::Kind::kWait, entry.id.core, entry.id.queue,
                                          entry.pc, entry.region, entry.semaphore, entry.count});
  wait.start_cycle = wait.stalled_cycle = cycle;
}

void StallFinder::OnEnd(const Entry& entry, Cycle cycle) {
  Core* core = CoreAt(entry.id.core);
  if (core == nullptr) return;
  Queue& queue = core->queues[entry.id.queue];
  if (entry.kind == EntryKind::kWait) {
    if (entry.id.queue != kScalarQueue) End(queue, ReasonOf(queue.stall.value()), cycle);
    return;
  }
  NoteSending(entry, cycle);
  if (!entry.is_command()) return;
  --queue.running_commands;
  if (queue.stall) queue.stall->stalled_cycle = cycle;
}

void StallFinder::NoteSending(const Entry& entry, Cycle cycle) {
  Peer receiver = entry.kind == EntryKind::kSignal ? entry.peer : kThisCore;
  if (entry.Is(kDmaCommand)) {
    const auto copy = entry.command().Read<DmaDescriptor>();
    if (copy.arrival_semaphore != kNoSemaphore) receiver = copy.peer;
  }
  if (CoreAt(receiver) != nullptr) sent_cycles_[{entry.id.core, entry.id.sequence}] = cycle;
}

void StallFinder::OnSignalLanded(Peer peer, const SyncRequest& signal, Cycle cycle) {
  Core* core = CoreAt(peer);
  if (core == nullptr) return;
  Stall::Signal& last =
      core->last_signals[signal.semaphore] = {signal.origin, signal.pc, cycle - 1, cycle};
  if (signal.kind == SyncRequest::Kind::kDone) return;
  if (const auto sent = sent_cycles_.extract({signal.origin.core, signal.origin.sequence})) {
    last.sent_cycle = sent.mapped();
  }
}

void StallFinder::OnWaitGranted(const SyncRequest& wait, Cycle /*cycle*/) {
  Core* core = CoreAt(wait.origin.core);
  if (core == nullptr) return;
  // A wait for a count of 0 passes with no signal at all.
  const auto last = core->last_signals.find(wait.semaphore);
  if (last == core->last_signals.end()) return;
  core->queues[wait.origin.queue].stall.value().signal = last->second;
}

void StallFinder::OnCoreHeld(Peer peer, uint64_t pc, std::optional<QueueId> full_queue) {
  Core* core = CoreAt(peer);
  if (core == nullptr) return;
  const auto kind = full_queue ? Stall::Kind::kQueueFull : Stall::Kind::kAsleep;
  Stall& stall = core->queues[kScalarQueue].stall.emplace(Stall{kind, peer, kScalarQueue, pc});
  stall.full_queue = full_queue.value_or(0);
}

void StallFinder::OnCoreStalled(Peer peer, Cycle cycle) {
  Core* core = CoreAt(peer);
  if (core == nullptr) return;
  std::optional<Stall>& stall = core->queues[kScalarQueue].stall;
  if (!stall) stall = Stall{Stall::Kind::kDraining, peer, kScalarQueue};
  stall->start_cycle = stall->stalled_cycle = cycle;
}

void StallFinder::OnCoreResumed(Peer peer, StallReason reason, Cycle cycle) {
  Core* core = CoreAt(peer);
  if (core == nullptr) return;
  // A launch may follow a reset, which ends nothing in due form.
  if (reason == StallReason::kUnfinished) return EndAll(*core, cycle);
  End(core->queues[kScalarQueue], reason, cycle);
}

void StallFinder::Finish(Cycle end) {
  for (auto& [peer, core] : cores_) {
    for (auto& [id, queue] : core.queues) {
      if (queue.stall) queue.stall->outlasts_run = true;
    }
    EndAll(core, end);
  }
}

StallReason StallFinder::ReasonOf(const Stall& wait) const {
  const EntryId origin = wait.signal ? wait.signal->origin : EntryId{0, wait.core, kScalarQueue};
  if (origin.core == kHostPeer) return StallReason::kHost;
  if (origin.core == wait.core) return StallOn(UnitKindOf(origin.queue));
  const bool on_this_chip =
      (origin.core - 1) / cores_per_chip_ == (wait.core - 1) / cores_per_chip_;
  return on_this_chip ? StallReason::kOtherCore : StallReason::kOtherChip;
}

void StallFinder::End(Queue& queue, StallReason reason, Cycle cycle) {
  std::optional<Stall> stall = std::exchange(queue.stall, std::nullopt);
  // A core that runs ahead stops for credits that prove to have come in time.
  if (!stall || cycle < stall->start_cycle) return;
  if (cycle == stall->start_cycle && !stall->outlasts_run) return;
  stall->end_cycle = cycle;
  stall->stalled_cycle = queue.running_commands > 0 ? cycle : std::min(stall->stalled_cycle, cycle);
  stall->reason = reason;
  listener_(*stall);
}

void StallFinder::EndAll(Core& core, Cycle cycle) {
  for (auto& [id, queue] : core.queues) End(queue, StallReason::kUnfinished, cycle);
  core.queues.clear();
}

}  // namespace tpuvp
