#include "platform/analysis/profile/timeline.h"

#include <algorithm>

#include "models/arch/chip/topology.h"
#include "models/arch/isa/commands/dma.h"

namespace tpuvp {

std::string Row::Name() const {
  if (kind == Kind::kOperations) return "operations";
  return kind == Kind::kQueue ? QueueName(index) : "link " + std::string(DirectionName(index));
}

Timeline::Timeline(const std::vector<int>& chips, int chip_count, int cores_per_chip)
    : cores_per_chip_(cores_per_chip), shown_(chip_count) {
  for (const int chip : chips) {
    shown_[chip] = true;
    for (int core = 0; core < cores_per_chip; ++core) cores_[PeerOf(chip, core, cores_per_chip)];
  }
}

Timeline::Core* Timeline::CoreAt(Peer peer) {
  const auto core = cores_.find(peer);
  return core == cores_.end() ? nullptr : &core->second;
}

Row Timeline::RowOf(Peer core, Row::Kind kind, int index) const {
  const int number = core - 1;
  return {number / cores_per_chip_, number % cores_per_chip_, kind, index};
}

StallReason Timeline::ReasonOf(Peer waiter, const EntryId& signal) const {
  if (signal.core == kHostPeer) return StallReason::kHost;
  // A wait for a count of 0 passes with no signal at all.
  if (signal.core == waiter || signal.core == kThisCore) {
    return StallOn(UnitKindOf(signal.queue));
  }
  const bool on_this_chip = RowOf(signal).chip == RowOf(waiter, Row::Kind::kQueue).chip;
  return on_this_chip ? StallReason::kOtherCore : StallReason::kOtherChip;
}

void Timeline::DrawBusy(const Row& row, Interval interval, uint64_t region) {
  if (interval.end <= interval.start) return;
  for (TimelineView* view : views_) view->Busy(row, interval, region);
}

void Timeline::Advance(const Row& row, Queue& queue, Cycle cycle, StallReason reason) {
  if (cycle <= queue.since) return;
  if (queue.running > 0) {
    DrawBusy(row, {queue.since, cycle}, queue.region);
  } else if (queue.waiting) {
    for (TimelineView* view : views_) view->Stalled(row, {queue.since, cycle}, reason);
  }
  queue.since = cycle;
}

void Timeline::OnStart(const Entry& entry, Cycle cycle) {
  Core* core = CoreAt(entry.id.core);
  if (core == nullptr || entry.id.queue == kScalarQueue || entry.kind == EntryKind::kSignal) return;
  Queue& queue = core->queues[entry.id.queue];
  if (queue.running == 0) queue.since = cycle;
  if (!entry.is_command()) {
    queue.waiting = true;
    return;
  }
  if (queue.running++ == 0) queue.region = entry.region;
}

void Timeline::OnEnd(const Entry& entry, Cycle cycle) {
  Core* core = CoreAt(entry.id.core);
  if (core == nullptr) return;
  Queue& queue = core->queues[entry.id.queue];
  if (entry.kind == EntryKind::kWait) return PassWait(entry, queue, cycle);

  Peer receiver = entry.kind == EntryKind::kSignal ? entry.peer : kThisCore;
  if (entry.Is(kDmaCommand)) {
    const auto copy = entry.command().Read<DmaDescriptor>();
    if (copy.arrival_semaphore != kNoSemaphore) receiver = copy.peer;
  }
  if (CoreAt(receiver) != nullptr) sent_cycles_[{entry.id.core, entry.id.sequence}] = cycle;
  if (!entry.is_command()) return;

  queue.region = entry.region;
  Advance(RowOf(entry.id), queue, cycle, StallReason::kUnfinished);
  --queue.running;
  for (TimelineView* view : views_) view->Ran(RowOf(entry.id), entry.command());
}

void Timeline::DrawRelease(const Row& row, const Queue& queue, Cycle cycle) {
  const Landing& release = queue.release;
  if (release.cycle < queue.since || CoreAt(release.origin.core) == nullptr) return;
  for (TimelineView* view : views_) {
    view->Released(RowOf(release.origin), release.sent_cycle, row, cycle, release.semaphore);
  }
}

void Timeline::PassWait(const Entry& wait, Queue& queue, Cycle cycle) {
  if (wait.id.queue == kScalarQueue) return;
  if (queue.running == 0) {
    DrawRelease(RowOf(wait.id), queue, cycle);
    Advance(RowOf(wait.id), queue, cycle, ReasonOf(wait.id.core, queue.release.origin));
  }
  queue.waiting = false;
}

void Timeline::OnSignalLanded(Peer peer, const SyncRequest& signal, Cycle cycle) {
  Core* core = CoreAt(peer);
  if (core == nullptr) return;
  Landing& landing =
      core->landings[signal.semaphore] = {signal.origin, signal.semaphore, cycle - 1, cycle};
  if (signal.kind == SyncRequest::Kind::kDone) return;
  if (const auto sent = sent_cycles_.extract({signal.origin.core, signal.origin.sequence})) {
    landing.sent_cycle = sent.mapped();
  }
}

void Timeline::OnWaitGranted(const SyncRequest& wait, Cycle /*cycle*/) {
  if (Core* core = CoreAt(wait.origin.core)) {
    core->queues[wait.origin.queue].release = core->landings[wait.semaphore];
  }
}

void Timeline::OnCoreStalled(Peer peer, Cycle cycle) {
  Core* core = CoreAt(peer);
  if (core == nullptr) return;
  Queue& scalar = core->queues[kScalarQueue];
  Advance(RowOf(peer, Row::Kind::kQueue), scalar, cycle, StallReason::kUnfinished);
  scalar.running = 0;
  scalar.waiting = true;
}

void Timeline::OnCoreResumed(Peer peer, StallReason reason, Cycle cycle) {
  Core* core = CoreAt(peer);
  if (core == nullptr) return;
  Queue& scalar = core->queues[kScalarQueue];
  const Row row = RowOf(peer, Row::Kind::kQueue);
  if (reason <= StallReason::kHost) DrawRelease(row, scalar, cycle);
  Advance(row, scalar, cycle, reason);
  scalar.running = reason == StallReason::kDraining ? 0 : 1;
  scalar.waiting = false;
}

void Timeline::OnLinkBusy(int chip, int direction, uint32_t /*bytes*/, Cycle start, Cycle end) {
  if (!shown_[chip]) return;
  const Row row{chip, cores_per_chip_, Row::Kind::kLink, direction};
  Interval& burst = links_[row];
  if (start != burst.end) {
    DrawBusy(row, burst);
    burst.start = start;
  }
  burst.end = end;
}

void Timeline::Finish(Cycle end) {
  for (auto& [peer, core] : cores_) {
    for (auto& [id, queue] : core.queues) {
      Advance(RowOf(peer, Row::Kind::kQueue, id), queue, end, StallReason::kUnfinished);
    }
  }
  for (const auto& [row, burst] : links_) DrawBusy(row, {burst.start, std::min(burst.end, end)});
}

}  // namespace tpuvp
