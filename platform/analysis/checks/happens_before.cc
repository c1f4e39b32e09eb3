#include "platform/analysis/checks/happens_before.h"

#include <algorithm>
#include <utility>

#include "models/arch/isa/units.h"

namespace tpuvp {

HappensBefore::HappensBefore(const ChipConfig& chip, const RunContext& run, RivalHandler on_rival)
    : run_(run),
      on_rival_(std::move(on_rival)),
      dma_queues_(chip.dma.queues),
      threads_per_core_(QueuesOf(chip).size() + dma_queues_),
      threads_(threads_per_core_ * run.chip_count * run.cores_per_chip + 1),
      cores_(run.chip_count * run.cores_per_chip),
      host_clock_(threads_) {
  uint8_t thread = 0;
  for (const QueueId queue : QueuesOf(chip)) thread_of_queue_[queue] = thread++;
}

HappensBefore::Queue& HappensBefore::QueueOf(Peer core, QueueId queue) {
  std::unique_ptr<Queue>& slot = cores_[core - 1].queues[queue];
  if (!slot) slot = std::make_unique<Queue>(Queue{VectorClock(threads_), VectorClock(threads_)});
  return *slot;
}

Epoch HappensBefore::StartOf(const EntryId& entry) const {
  return {(entry.core - 1) * threads_per_core_ + thread_of_queue_[entry.queue], entry.sequence};
}

Epoch HappensBefore::EndOf(const EntryId& entry) const {
  Epoch epoch = StartOf(entry);
  if (IsDmaQueue(entry.queue)) epoch.thread += dma_queues_;
  return epoch;
}

std::shared_ptr<Operation> HappensBefore::Issue(const Entry& entry) {
  std::shared_ptr<Operation> operation;
  if (entry.is_command()) {
    operation = std::make_shared<Operation>(
        Operation{entry.id, entry.pc, entry.issue_cycle, EndOf(entry.id)});
  }
  QueueOf(entry.id.core, entry.id.queue)
      .issued.push_back({ClockOf(entry.id.core, kScalarQueue), operation});
  return operation;
}

std::shared_ptr<Operation> HappensBefore::Start(const Entry& entry, Cycle cycle) {
  Queue& queue = QueueOf(entry.id.core, entry.id.queue);
  Issued issued = std::move(queue.issued.front());
  queue.issued.pop_front();
  if (!issued.scalar_clock.IsSameAs(queue.scalar_clock)) {
    queue.clock.Join(issued.scalar_clock);
    queue.scalar_clock = std::move(issued.scalar_clock);
  }

  if (issued.operation) {
    if (!queue.closing) queue.closing = std::make_shared<ClosingSignal>();
    issued.operation->cycle = cycle;
    issued.operation->closing = queue.closing;
    queue.last_command = EndOf(entry.id);
  }
  if (entry.kind == EntryKind::kSignal) {
    SentSignal signal{entry.id, entry.pc, cycle, entry.count, queue.clock, EndOf(entry.id)};
    signal.clock.Raise(signal.epoch);
    signal.closing = std::exchange(queue.closing, nullptr);
    if (signal.closing) signal.closing->epoch = signal.epoch;
    Send(entry.peer, entry.semaphore, signal);
  } else if (entry.Is(kDmaCommand)) {
    const auto d = entry.command().Read<DmaDescriptor>();
    issued.operation->leaves_chip =
        d.peer != kThisCore && run_.ChipOf(d.peer) != run_.ChipOf(entry.id.core);
    SentSignal signal{entry.id, entry.pc, cycle, 1, queue.clock, {}, issued.operation};
    Send(kThisCore, d.done_semaphore, signal);
    signal.is_arrival = true;
    signal.keeps_order = arrivals_in_order_ && issued.operation->leaves_chip;
    Send(d.peer, d.arrival_semaphore, signal);
  }
  return std::move(issued.operation);
}

void HappensBefore::Send(Peer peer, SemaphoreId semaphore, const SentSignal& signal) {
  if (peer == kThisCore) peer = signal.origin.core;
  if (peer == kHostPeer) {
    host_clock_.Join(signal.clock);
  } else if (semaphore != kNoSemaphore && run_.NamesACore(peer)) {
    Semaphore& target = cores_[peer - 1].semaphores[semaphore];
    if (signal.keeps_order) target.arriving.push_back(signal.copy);
    if (const std::optional<TakenSignal> relied_on = target.signals.Add(signal)) {
      on_rival_(signal, *relied_on);
    }
  }
}

void HappensBefore::Land(Peer core, const SyncRequest& signal) {
  if (!arrivals_in_order_) return;
  auto& arriving = cores_[core - 1].semaphores[signal.semaphore].arriving;
  const auto landed = std::find_if(arriving.begin(), arriving.end(), [&](const auto& copy) {
    return copy->id.core == signal.origin.core && copy->id.sequence == signal.origin.sequence;
  });
  if (landed != arriving.end()) arriving.erase(landed);
}

const Operation* HappensBefore::Overtaken(const SyncRequest& wait) {
  if (!arrivals_in_order_) return nullptr;
  for (const auto& copy : cores_[wait.origin.core - 1].semaphores[wait.semaphore].arriving) {
    if (copy->LandedBefore(ClockOf(wait.origin.core, wait.origin.queue))) return copy.get();
  }
  return nullptr;
}

// The host is taken to know all that it has been signalled.
void HappensBefore::RingDoorbell(Peer core, const SyncRequest& signal, Cycle cycle) {
  const Epoch epoch{threads_ - 1, signal.origin.sequence};
  host_clock_.Raise(epoch);
  Send(core, signal.semaphore,
       {signal.origin, 0, std::max<Cycle>(cycle, 1) - 1, signal.count, host_clock_, epoch});
}

std::optional<SyncRequest> HappensBefore::Grant(const SyncRequest& wait, Cycle cycle) {
  Semaphore& semaphore = cores_[wait.origin.core - 1].semaphores[wait.semaphore];
  VectorClock& clock = QueueOf(wait.origin.core, wait.origin.queue).clock;
  const std::optional<SyncRequest> last = std::exchange(semaphore.last_wait, wait);
  const bool is_ordered = !last || clock.Covers(StartOf(last->origin));
  semaphore.signals.Wait(wait, StartOf(wait.origin), cycle, clock);
  clock.Raise(StartOf(wait.origin));
  return is_ordered ? std::nullopt : last;
}

void HappensBefore::LearnOfExit(Peer core, Peer exited) {
  VectorClock& clock = QueueOf(core, kScalarQueue).clock;
  for (const std::unique_ptr<Queue>& queue : cores_[exited - 1].queues) {
    if (!queue || &queue->clock == &clock) continue;
    clock.Join(queue->clock);
    if (queue->last_command) clock.Raise(*queue->last_command);
  }
}

void HappensBefore::Read(const SyncRequest& read, Cycle cycle) {
  VectorClock learnt(threads_);
  cores_[read.origin.core - 1].semaphores[read.semaphore].signals.Read(read, StartOf(read.origin),
                                                                       cycle, learnt);
  QueueOf(read.origin.core, kScalarQueue).clock.Join(learnt);
}

}  // namespace tpuvp
