#include "platform/system/wait_graph.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "models/arch/isa/commands/dma.h"
#include "models/arch/isa/csrs.h"
#include "models/arch/program/semaphore_names.h"
#include "platform/system/core.h"

namespace tpuvp {
namespace {

constexpr size_t kMaxLines = 24;

using QueueKey = Waits::Queue;
using Waiter = Waits::Waiter;

void AddSignallers(const Core& core, Waits& waits) {
  const auto add = [&waits](const Entry* entry, Peer peer, SemaphoreId semaphore) {
    waits.signallers.insert({{peer == kThisCore ? entry->id.core : peer, semaphore},
                             {{entry->id.core, entry->id.queue}, entry->pc}});
  };
  for (const QueueId queue : core.Queues()) {
    for (const Entry* entry : core.UnitOf(queue)->EntriesOf(queue)) {
      if (entry->kind == EntryKind::kSignal) add(entry, entry->peer, entry->semaphore);
      if (!entry->Is(kDmaCommand)) continue;
      const auto copy = entry->command().Read<DmaDescriptor>();
      add(entry, kThisCore, copy.done_semaphore);
      add(entry, copy.peer, copy.arrival_semaphore);
    }
  }
}

Waiter WaiterOn(const Core& core, const Entry& wait) {
  Waiter waiter{wait.pc, fmt::format("waits for {} on semaphore {}, which has {}", wait.count,
                                     wait.semaphore, core.sync().ValueOf(wait.semaphore))};
  waiter.semaphore = wait.semaphore;
  if (wait.id.queue != kScalarQueue && !core.scalar().draining()) {
    waiter.blocker = {wait.id.core, kScalarQueue};
  }
  return waiter;
}

std::optional<Waiter> StoppedAtFault(const Core& core, QueueId queue) {
  for (const Entry* entry : core.UnitOf(queue)->EntriesOf(queue)) {
    if (!entry->is_command() || entry->command().fault_text.empty()) continue;
    return Waiter{entry->pc, "has stopped at a fault that the core has not cleared: " +
                                 entry->command().fault_text};
  }
  return std::nullopt;
}

Waiter Sleeper(const Core& core) {
  constexpr uint32_t kMie = CsrNumber("mie");
  const uint64_t enabled = *core.scalar().ReadCsr(kMie);
  Waiter waiter{core.scalar().hart().registers.pc,
                fmt::format("sleeps in wfi, and mie is {:#x}", enabled)};
  const std::map<SemaphoreId, uint32_t>& levels = core.sync().levels();
  if ((enabled & BitOf(Interrupt::kSemaphore)) == 0 || levels.empty()) {
    waiter.text += "; no interrupt of those can come";
    return waiter;
  }
  const auto [semaphore, level] = *levels.begin();
  waiter.text += fmt::format("; it watches for {} on semaphore {}, which has {}", level, semaphore,
                             core.sync().ValueOf(semaphore));
  if (levels.size() > 1) waiter.text += fmt::format(", and {} more", levels.size() - 1);
  waiter.semaphore = semaphore;
  return waiter;
}

void AddWaiters(const Core& core, Waits& waits) {
  const ScalarCore& scalar = core.scalar();
  const Peer peer = scalar.place().peer();
  std::optional<QueueId> first_blocked;
  for (const QueueId queue : core.Queues()) {
    const Entry* wait = core.UnitOf(queue)->BlockingWaitOf(queue);
    const std::optional<Waiter> stopped = StoppedAtFault(core, queue);
    if (wait == nullptr && !stopped) continue;
    waits.waiters[{peer, queue}] = stopped ? *stopped : WaiterOn(core, *wait);
    if (!first_blocked) first_blocked = queue;
  }

  const QueueKey own = {peer, kScalarQueue};
  const uint64_t pc = scalar.hart().registers.pc;
  if (const Entry* wait = scalar.blocking_wait()) {
    waits.waiters[own] = WaiterOn(core, *wait);
  } else if (const std::optional<QueueId> full = scalar.full_queue()) {
    waits.waiters[own] = {pc, "waits for room in the full queue " + QueueName(*full),
                          QueueKey{peer, *full}};
  } else if (scalar.asleep()) {
    waits.waiters[own] = Sleeper(core);
  } else if (scalar.draining() && first_blocked) {
    waits.waiters[own] = {pc, "exits once " + QueueName(*first_blocked) + " is empty",
                          QueueKey{peer, *first_blocked}};
  }
}

class WaitGraph {
 public:
  WaitGraph(Waits waits, const RunContext& run, const ProgramImage& program);

  Failure Explain(Cycle now) const;

 private:
  std::vector<QueueKey> FindCycle() const;
  std::string NameOf(QueueKey queue) const {
    return fmt::format("chip {} core {} {}", run_.ChipOf(queue.first), run_.CoreOf(queue.first),
                       QueueName(queue.second));
  }
  std::string LineOf(QueueKey queue) const {
    const Waiter& waiter = waiters_.at(queue);
    return fmt::format("\n  {}: {} {}{}", program_.On(queue.first).SourceOf(waiter.pc),
                       NameOf(queue), waiter.text, waiter.semaphore ? SignallerText(queue) : "");
  }
  std::string SignallerText(QueueKey queue) const;

  const RunContext& run_;
  const ProgramImage& program_;
  std::map<QueueKey, Waiter> waiters_;
  std::map<std::pair<Peer, SemaphoreId>, Waits::Signaller> signallers_;
};

WaitGraph::WaitGraph(Waits waits, const RunContext& run, const ProgramImage& program)
    : run_(run),
      program_(program),
      waiters_(std::move(waits.waiters)),
      signallers_(std::move(waits.signallers)) {
  for (auto& [queue, waiter] : waiters_) {
    if (!waiter.semaphore) continue;
    const auto found = signallers_.find({queue.first, *waiter.semaphore});
    if (found != signallers_.end()) waiter.blocker = found->second.queue;
  }
}

std::string WaitGraph::SignallerText(QueueKey queue) const {
  const Waiter& waiter = waiters_.at(queue);
  std::map<SemaphoreId, std::string> names = SemaphoreNamesOf(program_.On(queue.first));
  const std::string& name = names.try_emplace(*waiter.semaphore, "it").first->second;
  const auto found = signallers_.find({queue.first, *waiter.semaphore});
  if (found != signallers_.end()) {
    const auto& [signaller, pc] = found->second;
    return fmt::format("; {} would signal {} at {}", NameOf(signaller), name,
                       program_.On(signaller.first).SourceOf(pc));
  }
  return waiter.blocker
             ? fmt::format("; the scalar core has issued no signal to {}, and is blocked", name)
             : "; nothing in any queue signals " + name;
}

std::vector<QueueKey> WaitGraph::FindCycle() const {
  // Each queue has at most one blocker, so a walk ends, joins an earlier one, or closes on itself.
  std::map<QueueKey, QueueKey> walk_of;
  for (const auto& [start, unused] : waiters_) {
    std::vector<QueueKey> path;
    std::optional<QueueKey> at = start;
    while (at && waiters_.count(*at) != 0 && walk_of.emplace(*at, start).second) {
      path.push_back(*at);
      at = waiters_.at(*at).blocker;
    }
    const auto again = std::find(path.begin(), path.end(), at);
    if (again != path.end()) return {again, path.end()};
  }
  return {};
}

Failure WaitGraph::Explain(Cycle now) const {
  if (waiters_.empty()) {
    return {FailureKind::kDeadlock, now, 0, 0, "scalar", 0, "deadlock: a copy cannot finish"};
  }
  std::vector<QueueKey> order = FindCycle();
  const size_t cycle_length = order.size();
  // Without a cycle, the queues that wait for nobody are the root cause.
  for (const bool has_blocker : {false, true}) {
    for (const auto& [queue, waiter] : waiters_) {
      const auto cycle_end = order.begin() + cycle_length;
      if (waiter.blocker.has_value() == has_blocker &&
          std::find(order.begin(), cycle_end, queue) == cycle_end) {
        order.push_back(queue);
      }
    }
  }

  std::string text = cycle_length > 0 ? "deadlock: each of these waits for the next, in a cycle"
                                      : "deadlock: nothing is left to run, and these still wait";
  for (size_t i = 0; i < std::min(order.size(), kMaxLines); ++i) {
    if (i > 0 && i == cycle_length) text += "\nthese wait too";
    text += LineOf(order[i]);
  }
  if (order.size() > kMaxLines) text += fmt::format("\n  and {} more", order.size() - kMaxLines);
  const auto [peer, queue] = order.front();
  return {
      FailureKind::kDeadlock,        now, run_.ChipOf(peer), run_.CoreOf(peer), QueueName(queue),
      waiters_.at(order.front()).pc, text};
}

}  // namespace

Waits WaitsOf(const std::vector<const Core*>& cores) {
  Waits waits;
  for (const Core* core : cores) {
    AddSignallers(*core, waits);
    AddWaiters(*core, waits);
  }
  return waits;
}

Failure ExplainDeadlock(Waits waits, const RunContext& run, const ProgramImage& program,
                        Cycle now) {
  return WaitGraph(std::move(waits), run, program).Explain(now);
}

}  // namespace tpuvp
