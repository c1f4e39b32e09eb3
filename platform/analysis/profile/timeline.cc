#include "platform/analysis/profile/timeline.h"

#include <algorithm>

#include "models/arch/chip/topology.h"

namespace tpuvp {

std::string Row::Name() const {
  if (kind == Kind::kOperations) return "operations";
  return kind == Kind::kQueue ? QueueName(index) : "link " + std::string(DirectionName(index));
}

Timeline::Timeline(const std::vector<int>& chips, int chip_count, int cores_per_chip)
    : cores_per_chip_(cores_per_chip),
      shown_(chip_count),
      stalls_(chips, cores_per_chip, [this](const Stall& stall) { DrawStall(stall); }) {
  for (const int chip : chips) {
    shown_[chip] = true;
    for (int core = 0; core < cores_per_chip; ++core) cores_[PeerOf(chip, core, cores_per_chip)];
  }
}

void Timeline::Attach(std::vector<Observer*>& observers) {
  observers.insert(observers.end(), {this, &stalls_});
}

Timeline::Core* Timeline::CoreAt(Peer peer) {
  const auto core = cores_.find(peer);
  return core == cores_.end() ? nullptr : &core->second;
}

Row Timeline::RowOf(Peer core, Row::Kind kind, int index) const {
  const int number = core - 1;
  return {number / cores_per_chip_, number % cores_per_chip_, kind, index};
}

void Timeline::DrawBusy(const Row& row, Interval interval, uint64_t region,
                        const Command* command) {
  if (interval.end <= interval.start) return;
  for (TimelineView* view : views_) view->Busy(row, interval, region, command);
}

void Timeline::DrawStall(const Stall& stall) {
  if (stall.stalled_cycle == stall.end_cycle) return;
  const Row row = RowOf(stall.core, Row::Kind::kQueue, stall.queue);
  const bool was_released = stall.signal && stall.signal->landed_cycle >= stall.stalled_cycle &&
                            stalls_.Follows(stall.signal->origin.core);
  for (TimelineView* view : views_) {
    if (was_released) view->Released(RowOf(stall.signal->origin), row, stall);
    view->Stalled(row, {stall.stalled_cycle, stall.end_cycle}, stall);
  }
}

void Timeline::Advance(const Row& row, Queue& queue, Cycle cycle, const Command* ended) {
  if (cycle <= queue.since) return;
  if (queue.running > 0) DrawBusy(row, {queue.since, cycle}, queue.region, ended);
  queue.since = cycle;
}

void Timeline::OnStart(const Entry& entry, Cycle cycle) {
  Core* core = CoreAt(entry.id.core);
  if (core == nullptr || !entry.is_command()) return;
  Queue& queue = core->queues[entry.id.queue];
  if (queue.running++ == 0) {
    queue.since = cycle;
    queue.region = entry.region;
  }
}

void Timeline::OnEnd(const Entry& entry, Cycle cycle) {
  Core* core = CoreAt(entry.id.core);
  if (core == nullptr || !entry.is_command()) return;
  Queue& queue = core->queues[entry.id.queue];
  queue.region = entry.region;
  Advance(RowOf(entry.id), queue, cycle, &entry.command());
  --queue.running;
  for (TimelineView* view : views_) view->Ran(RowOf(entry.id), entry.command());
}

void Timeline::OnCoreStalled(Peer peer, Cycle cycle) {
  Core* core = CoreAt(peer);
  if (core == nullptr) return;
  Queue& scalar = core->queues[kScalarQueue];
  Advance(RowOf(peer, Row::Kind::kQueue), scalar, cycle);
  scalar.running = 0;
}

void Timeline::OnCoreResumed(Peer peer, StallReason reason, Cycle cycle) {
  Core* core = CoreAt(peer);
  if (core == nullptr) return;
  Queue& scalar = core->queues[kScalarQueue];
  Advance(RowOf(peer, Row::Kind::kQueue), scalar, cycle);
  scalar.running = reason == StallReason::kDraining ? 0 : 1;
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
  stalls_.Finish(end);
  for (auto& [peer, core] : cores_) {
    for (auto& [id, queue] : core.queues) {
      Advance(RowOf(peer, Row::Kind::kQueue, id), queue, end);
    }
  }
  for (const auto& [row, burst] : links_) DrawBusy(row, {burst.start, std::min(burst.end, end)});
}

}  // namespace tpuvp
