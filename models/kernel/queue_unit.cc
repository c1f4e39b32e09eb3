#include "models/kernel/queue_unit.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "models/kernel/activity.h"
#include "models/kernel/observer.h"

namespace tpuvp {
namespace {

// About as many as a busy queue starts or retires in a window.
constexpr uint64_t kPrefetchedEntries = 4;

// What a copy names of the core that issued it: semaphores, and scalar memory where that has it.
void CheckAgainstItsCore(const Command& command, const RunContext& run) {
  const auto copy = command.Read<DmaDescriptor>();
  const SemaphoreId highest = std::max(copy.done_semaphore, copy.arrival_semaphore);
  if (highest > run.semaphores) {
    throw Fault(fmt::format("bad copy: there is no semaphore {}; they run from 1 to {}", highest,
                            run.semaphores));
  }
  const auto is_misplaced = [&](uint64_t address) {
    return SpaceOf(address) == MemorySpace::kScalar &&
           WindowAt(address)->base != command.scalar_base;
  };
  if (!is_misplaced(copy.source) && !is_misplaced(copy.destination)) return;
  // A fill reads nothing at its source.
  std::vector<Footprint> footprints;
  AppendFootprints(command, {}, footprints);
  for (const Footprint& footprint : footprints) {
    if (!is_misplaced(footprint.bytes.address)) continue;
    throw Fault(
        fmt::format(
            "bad copy: its {} {:#x} is out of range of scalar memory, which starts at {:#x}",
            footprint.is_write ? "destination" : "source", footprint.bytes.address,
            command.scalar_base),
        FaultCause::kAddress);
  }
}

}  // namespace

// A ring of entries. Those from `retired` up to `started` have begun, and those from there up to
// `arrived` wait their turn. The scalar core's credits keep it from overflowing.
struct QueueUnit::Queue {
  Queue(QueueId id, int depth, TraceScope scope)
      : meter(scope), depth_probe(scope.Number("depth", 16)), command_probe(scope.Text("command")) {
    size_t size = 1;
    while (size < static_cast<size_t>(depth)) size *= 2;
    ring.resize(size);
    counters.queue = id;
  }

  Entry*& At(uint64_t position) { return ring[position & (ring.size() - 1)]; }

  void UpdateActivity(Cycle now) {
    const Activity resting = waiting ? Activity::kStalled : Activity::kIdle;
    meter.Enter(running > 0 ? Activity::kBusy : resting, now);
  }

  void Empty(Cycle now) {
    retired = started = arrived;
    waiting = false;
    running = faults = 0;
    next_start = last_end = 0;
    UpdateActivity(now);
  }

  std::vector<Entry*> ring;
  uint64_t retired = 0;
  uint64_t started = 0;
  uint64_t arrived = 0;
  // The entry at `started` is a wait that has gone to its semaphore.
  bool waiting = false;
  int running = 0;
  // Of its running commands, those whose fault is not cleared yet. They hold back all that follows.
  int faults = 0;
  Cycle next_start = 0;
  Cycle last_end = 0;
  uint64_t jittered_sequence = 0;

  ActivityMeter meter;
  QueueCounters counters;
  // Busy cycles before this one have been given to a region.
  Cycle accounted_until = 0;
  uint64_t region_id = 0;
  RegionCounters* region = nullptr;
  NumberProbe depth_probe;
  TextProbe command_probe;
};

QueueUnit::QueueUnit(const sc_core::sc_module_name& name, const Place& place, QueueId first_queue,
                     int queue_count, TraceScope core_scope)
    : Block(name, place),
      first_queue_(first_queue),
      core_scope_(core_scope),
      ledger_(place.run->LedgerOf(place.chip)),
      queues_(queue_count) {
  // A waveform shows unused queues too.
  for (int i = 0; core_scope && i < queue_count; ++i) QueueOf(first_queue + i);
}

QueueUnit::~QueueUnit() = default;

QueueUnit::Queue& QueueUnit::MakeQueue(QueueId queue) {
  return *(queues_[queue - first_queue_] = std::make_unique<Queue>(
               queue, run().queue_depth, core_scope_.Child(QueueName(queue))));
}

QueueCounters QueueUnit::CountersOf(QueueId queue, Cycle end) const {
  const Queue* state = queues_[queue - first_queue_].get();
  if (state == nullptr) return {queue, 0, 0, end};
  QueueCounters counters = state->counters;
  state->meter.Read(end, counters);
  return counters;
}

std::vector<const Entry*> QueueUnit::EntriesOf(QueueId queue) const {
  std::vector<const Entry*> entries;
  if (Queue* state = queues_[queue - first_queue_].get()) {
    for (uint64_t i = state->retired; i < state->arrived; ++i) entries.push_back(state->At(i));
  }
  return entries;
}

const Entry* QueueUnit::BlockingWaitOf(QueueId queue) const {
  Queue* state = queues_[queue - first_queue_].get();
  return state != nullptr && state->waiting ? state->At(state->started) : nullptr;
}

void QueueUnit::ListMemory(WorkingSet& set) const {
  Block::ListMemory(set);
  set.Add(*this);
  set.Add(ledger_);
  set.AddElements(queues_);
  for (uint32_t left = occupied_; left != 0; left &= left - 1) {
    const Queue& queue = *queues_[__builtin_ctz(left)];
    set.Add(queue);
    set.AddElements(queue.ring);
  }
}

void QueueUnit::PrefetchUpTo(Cycle last) const {
  const auto for_each_near_an_end = [this](auto visit) {
    for (uint32_t left = occupied_; left != 0; left &= left - 1) {
      Queue& queue = *queues_[__builtin_ctz(left)];
      const auto visit_first = [&](uint64_t first, uint64_t end) {
        for (uint64_t i = first; i < std::min(end, first + kPrefetchedEntries); ++i)
          visit(*queue.At(i));
      };
      visit_first(queue.retired, queue.started);
      visit_first(queue.started, queue.arrived);
    }
  };
  commands.inbox().ForEachDue(last,
                              [](const Issue& issue) { WorkingSet::PrefetchObject(*issue.entry); });
  // In two rounds, so that the misses of each overlap.
  for_each_near_an_end([](const Entry& entry) {
    WorkingSet::PrefetchBytes(&entry, sizeof(Entry) + sizeof(CommandOperands));
  });
  for_each_near_an_end([](const Entry& entry) {
    if (!entry.is_command()) return;
    const Command& command = entry.command();
    WorkingSet::PrefetchObject(command);
    WorkingSet::PrefetchBytes(command.descriptor.data(), command.descriptor.size());
  });
}

Cycle QueueUnit::Step(Cycle now) {
  current_ = nullptr;
  try {
    while (commands.inbox().HasDue(now)) {
      const Issue issue = commands.inbox().Pop();
      issue.clears_fault ? ClearFault(issue.entry->command(), now) : Accept(*issue.entry, now);
    }
    while (semaphores.inbox().HasDue(now)) PassWait(semaphores.inbox().Pop(), now);
    Cycle next = Advance(now);
    while (endings_.HasDue(now)) EndCommand(*endings_.Pop().command, now);
    for (uint32_t left = occupied_; left != 0; left &= left - 1) {
      Queue& queue = *queues_[__builtin_ctz(left)];
      next = std::min(next, StartEntries(queue, now));
      Retire(queue, now);
      queue.UpdateActivity(now);
    }
    return next;
  } catch (const Fault& fault) {
    Halt();
    Fail(current_ ? current_->id : EntryId{}, current_ ? current_->pc : 0, fault.what());
    return kNever;
  }
}

void QueueUnit::OnReset() {
  for (const std::unique_ptr<Queue>& queue : queues_) {
    if (queue) queue->Empty(now());
  }
  ledger_.Close();
  occupied_ = 0;
  current_ = nullptr;
}

void QueueUnit::OnBeginJob(Cycle /*origin*/) {
  for (int i = 0; i < queue_count(); ++i) {
    if (std::exchange(queues_[i], nullptr)) QueueOf(first_queue_ + i);
  }
}

void QueueUnit::Accept(Entry& entry, Cycle now) {
  Queue& queue = QueueOf(entry.id.queue);
  queue.At(queue.arrived++) = &entry;
  queue.depth_probe.Set(now, queue.arrived - queue.retired);
  occupied_ |= 1U << (entry.id.queue - first_queue_);
}

void QueueUnit::HoldForHandler(Command& command, FaultCause cause, const char* text, Cycle now) {
  command.dropped = true;
  command.fault_cause = cause;
  command.fault_text = text;
  ++QueueOf(command.id.queue).faults;
  commands.Send({&command, /*is_fault=*/true}, now + 1);
}

void QueueUnit::ClearFault(Command& command, Cycle now) {
  command.fault_text.clear();
  --QueueOf(command.id.queue).faults;
  command.end_cycle = now;
  endings_.Push(now, {&command});
}

// So that nothing waits for it for ever, a copy still signals those of its semaphores that exist.
void QueueUnit::SignalForDropped(const Command& command, Cycle now) {
  if (!command.Is(kDmaCommand)) return;
  const auto copy = command.Read<DmaDescriptor>();
  const auto exists = [this](SemaphoreId id) {
    return id != kNoSemaphore && id <= run().semaphores;
  };
  if (exists(copy.arrival_semaphore) && (copy.peer == kThisCore || run().NamesACore(copy.peer))) {
    Signal(ArrivalSignal(command, copy.peer, copy.arrival_semaphore), now);
  }
  if (exists(copy.done_semaphore)) Signal(DoneSignal(command, copy.done_semaphore), now);
}

void QueueUnit::PassWait(const Grant& grant, Cycle now) {
  Queue& queue = QueueOf(grant.queue);
  Entry& wait = *queue.At(queue.started);
  wait.counted_cycles = queue.meter.Blame(grant.reason, now);
  queue.waiting = false;
  ledger_.End(wait, now);
  ledger_.Resume(wait.id, wait.region, grant.reason, wait.counted_cycles, now);
  if (Observer* observer = run().observer) observer->OnEnd(wait, now);
  ++queue.started;
}

void QueueUnit::EndAt(Command& command, Cycle cycle) {
  if (cycle - command.start_cycle > kMaxCommandCycles) {
    current_ = &command;
    throw Fault(fmt::format("the command would take more than {} cycles", kMaxCommandCycles));
  }
  cycle = std::max(cycle, command.start_cycle + 1) +
          run().jitter.CyclesFor(command.id.core, command.id.sequence * 2 + 1);
  if (!IsDmaQueue(command.id.queue)) {
    Queue& queue = QueueOf(command.id.queue);
    cycle = queue.last_end = std::max(cycle, queue.last_end);
  }
  command.end_cycle = cycle;
  endings_.Push(cycle, {&command});
}

void QueueUnit::EndCommand(Command& command, Cycle now) {
  current_ = &command;
  try {
    command.dropped ? SignalForDropped(command, now) : End(command, now);
  } catch (const Fault& fault) {
    if (!command.is_recoverable) throw;
    return HoldForHandler(command, FaultCause::kData, fault.what(), now);
  }
  command.ended = true;
  Queue& queue = QueueOf(command.id.queue);
  if (--queue.running == 0) queue.command_probe.Set(now, "");
  ledger_.End(command, now);
  if (Observer* observer = run().observer) observer->OnEnd(command, now);
}

// Returns the cycle in which the next command can start, if only time holds it back.
Cycle QueueUnit::StartEntries(Queue& queue, Cycle now) {
  while (!queue.waiting && queue.faults == 0 && queue.started < queue.arrived) {
    Entry& entry = *queue.At(queue.started);
    if (entry.is_command()) {
      if (run().jitter.max_cycles > 0 && queue.jittered_sequence != entry.id.sequence) {
        queue.jittered_sequence = entry.id.sequence;
        queue.next_start = std::max(queue.next_start, now) +
                           run().jitter.CyclesFor(entry.id.core, entry.id.sequence * 2);
      }
      if (now < queue.next_start) return queue.next_start;
      if (!HasRoom(entry.id.queue)) return kNever;
      StartCommand(queue, entry.command(), now);
    }
    ledger_.Start(entry, now);
    if (Observer* observer = run().observer) observer->OnStart(entry, now);
    if (entry.kind == EntryKind::kWait) {
      queue.waiting = true;
      semaphores.Send(RequestOf(entry), now + 1);
    } else {
      ++queue.started;
    }
  }
  return kNever;
}

void QueueUnit::StartCommand(Queue& queue, Command& command, Cycle now) {
  current_ = &command;
  command.start_cycle = now;
  command.ended = false;
  try {
    if (command.Is(kDmaCommand)) CheckAgainstItsCore(command, run());
    queue.next_start = Start(command, now);
  } catch (const Fault& fault) {
    if (!command.is_recoverable) throw;
    command.work = {};
    HoldForHandler(command, fault.fault_cause(), fault.what(), now);
  }
  ++queue.running;
  if (queue.command_probe) queue.command_probe.Set(now, Describe(command));
}

void QueueUnit::Retire(Queue& queue, Cycle now) {
  for (; queue.retired < queue.started; ++queue.retired) {
    Entry& entry = *queue.At(queue.retired);
    if (entry.is_command()) {
      if (!entry.command().ended) return;
      Account(queue, entry.command());
    } else if (entry.kind == EntryKind::kSignal) {
      ++queue.counters.signals;
      if (Observer* observer = run().observer) observer->OnEnd(entry, now);
      semaphores.Send(RequestOf(entry), now + 1);
    } else {
      ++queue.counters.waits;
    }
    queue.depth_probe.Set(now, queue.arrived - queue.retired - 1);
    commands.Send({&entry}, now + 1);
  }
  if (queue.retired == queue.arrived) occupied_ &= ~(1U << (queue.counters.queue - first_queue_));
}

void QueueUnit::Account(Queue& queue, Command& command) {
  ++queue.counters.commands;
  queue.counters.work += command.work;
  run().power.Add(command.work, command.start_cycle, command.end_cycle);
  if (run().vmem_use && place().chip == 0) run().vmem_use->Add(command);

  if (queue.region == nullptr || queue.region_id != command.region) {
    queue.region_id = command.region;
    queue.region = &run().regions[command.region];
  }
  RegionCounters& region = *queue.region;
  ++region.commands;
  region.work += command.work;
  region.first_cycle = std::min(region.first_cycle, command.start_cycle);
  region.last_cycle = std::max(region.last_cycle, command.end_cycle);
  const Cycle from = std::max(command.start_cycle, queue.accounted_until);
  queue.accounted_until = std::max(from, command.end_cycle);
  command.counted_cycles = queue.accounted_until - from;
  region.busy_cycles[static_cast<size_t>(UnitKindOf(command.id.queue))] += command.counted_cycles;
}

}  // namespace tpuvp
