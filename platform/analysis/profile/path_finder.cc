#include "platform/analysis/profile/path_finder.h"

#include <algorithm>
#include <utility>

#include "models/dma/copy_timing.h"

namespace tpuvp {
namespace {

PathStep StepOf(const Entry& entry, Cause cause, Cycle end) {
  return {end, entry.region, entry.id.core, cause};
}

}  // namespace

PathFinder::PathFinder(const ChipConfig& chip, int chip_count)
    : chip_(chip), ports_(chip), cores_(chip_count * chip.core.count) {}

std::vector<PathStep> PathFinder::CriticalPath(Cycle end) const {
  Path last;
  for (const Core& core : cores_) {
    last = Later(last, core.scalar);
    for (const auto& [id, queue] : core.queues) last = Later(last, queue.retired);
  }
  std::vector<PathStep> steps = last.Then({end, 0, 0, Cause::kUnfinished}).Steps();
  // A run that was cut short may find a scalar core ahead.
  while (steps.size() > 1 && steps[steps.size() - 2].end >= end) steps.pop_back();
  if (!steps.empty()) steps.back().end = end;
  return steps;
}

bool PathFinder::OnOtherChip(Peer core, Peer other) const {
  return other != kThisCore && (core - 1) / chip_.core.count != (other - 1) / chip_.core.count;
}

Cause PathFinder::CauseOf(const Command& command) const {
  if (IsMxuQueue(command.id.queue)) return Cause::kFillAndDrain;
  if (!IsDmaQueue(command.id.queue)) return ComputingOn(UnitKindOf(command.id.queue));
  if (command.Is(kDmaCommand) && OnOtherChip(command.id.core, command.Read<DmaDescriptor>().peer)) {
    return Cause::kRemoteCopy;
  }
  if (command.Is(kDmaCommand) && !command.dropped &&
      PlanHostCopy(command.Read<DmaDescriptor>(), ports_.sizes())) {
    return Cause::kHost;
  }
  const auto hbm = static_cast<size_t>(MemorySpace::kHbm);
  const bool uses_hbm = command.work.bytes_read[hbm] + command.work.bytes_written[hbm] > 0;
  return uses_hbm ? Cause::kHbmCopy : Cause::kOnChipCopy;
}

void PathFinder::OnIssue(const Entry& entry) {
  Core& core = CoreAt(entry.id.core);
  Queue& queue = core.queues[entry.id.queue];
  if (entry.id.queue != kScalarQueue &&
      queue.issued++ >= static_cast<uint64_t>(chip_.core.queue_depth)) {
    if (std::exchange(core.found_queue_full, false)) {
      core.scalar = queue.credits.front().Then(StepOf(entry, Cause::kQueue, entry.issue_cycle));
    }
    queue.credits.pop_front();
  }
  core.region = entry.region;
  core.scalar = core.scalar.Then(StepOf(entry, Cause::kInstructions, entry.issue_cycle));
  queue.slots.push_back({entry.id.sequence, core.scalar});
}

Path PathFinder::PathToStart(const Queue& queue, const Entry& entry, const Path& issue,
                             Cycle cycle) const {
  if (queue.front.end() == cycle) return queue.front;
  if (cycle <= entry.issue_cycle + 1) return issue.Then(StepOf(entry, Cause::kQueue, cycle));
  // Its unit was not ready for it.
  if (queue.command_end.end() == cycle) return queue.command_end;
  if (queue.command_start.end() == 0) {
    return Later(queue.front, issue).Then(StepOf(entry, Cause::kQueue, cycle));
  }
  PathStep held = queue.command_step;
  held.end = cycle;
  return queue.command_start.Then(held);
}

void PathFinder::OnStart(const Entry& entry, Cycle cycle) {
  Queue& queue = CoreAt(entry.id.core).queues[entry.id.queue];
  Path& path = queue.slots[queue.started++].path;
  queue.front = path = PathToStart(queue, entry, path, cycle);
  if (!entry.is_command()) return;
  queue.command_start = path;
  queue.command_step = StepOf(entry, CauseOf(entry.command()), cycle);
  // Under jitter, a copy can arrive before its sender sees it end.
  if (entry.Is(kDmaCommand) && entry.command().Read<DmaDescriptor>().arrival_semaphore) {
    Send(entry, SyncRequest::Kind::kArrival, path);
  }
}

Path PathFinder::PathToMatmulEnd(const Queue& queue, const Command& matmul,
                                 const Path& start) const {
  const Cycle end = matmul.end_cycle;
  const Cycle streaming_from = end - std::min(matmul.work.array_cycles, end);
  const bool waited_for_array = queue.command_end.end() >= std::max(streaming_from, start.end());
  return (waited_for_array ? queue.command_end : start)
      .Then(StepOf(matmul, Cause::kFillAndDrain, streaming_from))
      .Then(StepOf(matmul, Cause::kStreaming, end));
}

// A queue's copies use the ports one after another, while their latencies overlap.
Path PathFinder::PathToCopyEnd(Queue& queue, const Command& copy, const Path& start) const {
  const auto descriptor = copy.Read<DmaDescriptor>();
  const Cause cause = CauseOf(copy);
  if (cause == Cause::kHost) return start.Then(StepOf(copy, cause, copy.end_cycle));
  const bool is_remote = cause == Cause::kRemoteCopy;
  const int core = (copy.id.core - 1) % chip_.core.count;
  const bool stays = is_remote || descriptor.peer == kThisCore;
  const Cycle latency =
      std::min(copy.end_cycle - copy.start_cycle,
               CopyTiming(chip_.dma, ports_, core)
                   .LatencyOf(PlanCopy(descriptor, ports_.sizes()),
                              stays ? core : (descriptor.peer - 1) % chip_.core.count));
  const bool waited_for_ports = queue.ports_free_cycle > copy.start_cycle &&
                                is_remote == (queue.copy_cause == Cause::kRemoteCopy);
  queue.ports_free_cycle = copy.end_cycle - latency;
  queue.copy_cause = cause;
  const PathStep start_up = StepOf(copy, Cause::kCopyLatency, copy.start_cycle + latency);
  return (waited_for_ports ? queue.command_end : start.Then(start_up))
      .Then(StepOf(copy, cause, copy.end_cycle));
}

void PathFinder::EndCommand(Queue& queue, const Command& command, Path& path) {
  if (command.Is(kDmaCommand)) {
    path = command.dropped ? path.Then(StepOf(command, Cause::kQueue, command.end_cycle))
                           : PathToCopyEnd(queue, command, path);
    if (command.Read<DmaDescriptor>().done_semaphore) Send(command, SyncRequest::Kind::kDone, path);
    const auto arrival = signals_on_their_way_.find(
        {command.id.core, command.id.sequence, SyncRequest::Kind::kArrival});
    if (arrival != signals_on_their_way_.end()) arrival->second.path = path;
  } else if (IsMxuQueue(command.id.queue)) {
    path = PathToMatmulEnd(queue, command, path);
  } else {
    path = path.Then(StepOf(command, CauseOf(command), command.end_cycle));
  }
  queue.command_end = path;
}

void PathFinder::OnEnd(const Entry& entry, Cycle cycle) {
  Core& core = CoreAt(entry.id.core);
  Queue& queue = core.queues[entry.id.queue];
  Slot& slot = *std::lower_bound(
      queue.slots.begin(), queue.slots.end(), entry.id.sequence,
      [](const Slot& each, uint64_t sequence) { return each.sequence < sequence; });
  if (entry.is_command()) {
    EndCommand(queue, entry.command(), slot.path);
  } else if (entry.kind == EntryKind::kWait) {
    queue.front = slot.path = slot.path.Then(StepOf(entry, Cause::kSemaphore, cycle));
    if (entry.id.queue == kScalarQueue) core.scalar = slot.path;
  } else {
    slot.path = Later(queue.retired, slot.path);
    if (entry.peer != kHostPeer) Send(entry, SyncRequest::Kind::kSignal, slot.path);
  }

  slot.ended = true;
  for (; !queue.slots.empty() && queue.slots.front().ended; --queue.started) {
    queue.retired = Later(queue.retired, queue.slots.front().path);
    if (entry.id.queue != kScalarQueue) queue.credits.push_back(queue.retired);
    queue.slots.pop_front();
  }
}

void PathFinder::Send(const Entry& origin, SyncRequest::Kind kind, const Path& path) {
  signals_on_their_way_[{origin.id.core, origin.id.sequence, kind}] = {path, origin.region};
}

void PathFinder::OnSignalLanded(Peer core, const SyncRequest& signal, Cycle cycle) {
  CoreAt(core).last_signalled = signal.semaphore;
  Path& last = CoreAt(core).last_signals[signal.semaphore];
  const Peer sender = signal.origin.core;
  const auto sent = signals_on_their_way_.extract({sender, signal.origin.sequence, signal.kind});
  if (!sent) {
    last = Path().Then({cycle, 0, core, Cause::kHost});
    return;
  }
  Cause cause = sender == core ? Cause::kSemaphore : Cause::kOtherCore;
  if (OnOtherChip(core, sender)) {
    cause = signal.kind == SyncRequest::Kind::kArrival ? Cause::kRemoteCopy : Cause::kRemoteSignal;
  }
  last = sent.mapped().path.Then({cycle, sent.mapped().region, sender, cause});
}

void PathFinder::OnWaitGranted(const SyncRequest& wait, Cycle cycle) {
  Core& core = CoreAt(wait.origin.core);
  Queue& queue = core.queues[wait.origin.queue];
  Path& path = queue.slots[queue.started - 1].path;
  const Path& signal = core.last_signals[wait.semaphore];
  if (signal.end() < cycle) return;
  // What the host did before it rang is not known, so the path keeps to the core that waited.
  const bool is_doorbell = signal.last_cause() == Cause::kHost;
  path = is_doorbell ? path.Then({cycle, 0, wait.origin.core, Cause::kHost}) : signal;
}

void PathFinder::OnCoreStalled(Peer core, Cycle cycle) { CoreAt(core).stall_cycle = cycle; }

void PathFinder::OnCoreResumed(Peer peer, StallReason reason, Cycle cycle) {
  Core& core = CoreAt(peer);
  if (reason == StallReason::kUnfinished) {
    core.scalar = core.scalar.Then({cycle, 0, peer, Cause::kLaunch});
  } else if (reason == StallReason::kQueueFull) {
    core.found_queue_full = cycle > core.stall_cycle;
  } else if (reason == StallReason::kDraining) {
    Path last = core.scalar.Then({core.stall_cycle, core.region, peer, Cause::kInstructions});
    for (const auto& [id, queue] : core.queues) last = Later(last, queue.retired);
    core.scalar = last.Then({cycle, core.region, peer, Cause::kQueue});
    core.queues.clear();
  } else if (core.queues[kScalarQueue].slots.empty() && cycle > core.stall_cycle) {
    // With no wait, it was a wfi. A signal wakes it in the cycle after it lands.
    const Path& signal = core.last_signals[core.last_signalled];
    const Path asleep =
        core.scalar.Then({core.stall_cycle, core.region, peer, Cause::kInstructions});
    if (reason == StallReason::kHost) {
      core.scalar = asleep.Then({cycle, 0, peer, Cause::kHost});
    } else if (signal.end() + 1 == cycle) {
      core.scalar = signal.Then({cycle, core.region, peer, Cause::kSemaphore});
    }
  }
}

}  // namespace tpuvp
