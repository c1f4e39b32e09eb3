#include "models/sync/sync_unit.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "models/kernel/observer.h"

namespace tpuvp {
namespace {

constexpr uint64_t kMaxValue = 0xffff'ffff;

}  // namespace

SyncUnit::SyncUnit(const sc_core::sc_module_name& name, const Place& place,
                   const CoreConfig& config, TraceScope core_scope)
    : Block(name, place), config_(config), scope_(core_scope.Child("semaphores")) {}

void SyncUnit::Connect(Initiator<SyncRequest, Grant>& block, QueueId first_queue, int queue_count) {
  block.bind(queues);
  std::fill_n(&block_of_queue_[first_queue], queue_count, blocks_++);
}

uint64_t SyncUnit::ValueOf(SemaphoreId semaphore) const {
  return semaphore < semaphores_.size() ? semaphores_[semaphore].value : 0;
}

std::map<SemaphoreId, uint64_t> SyncUnit::Values() const {
  std::map<SemaphoreId, uint64_t> values;
  for (size_t id = 0; id < semaphores_.size(); ++id) {
    if (ValueOf(id) != 0) values[id] = ValueOf(id);
  }
  return values;
}

void SyncUnit::OnReset() {
  waits_.clear();
  levels_.clear();
  reported_ = kNoSemaphore;
  for (const auto& [semaphore, value] : Values()) Set(semaphore, 0, now());
}

Cycle SyncUnit::Step(Cycle now) {
  const size_t old_waits = waits_.size();
  while (incoming.inbox().HasDue(now)) Take(incoming.inbox().Pop(), now);
  while (queues.inbox().HasDue(now)) Take(queues.inbox().Pop(), now);

  for (size_t i = old_waits; i < waits_.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      if (waits_[j].semaphore != waits_[i].semaphore) continue;
      Fail(waits_[i].origin, waits_[i].pc,
           fmt::format("waits on semaphore {} while {} does; a semaphore has one waiting queue",
                       waits_[i].semaphore, QueueName(waits_[j].origin.queue)));
    }
  }
  waits_.erase(std::remove_if(waits_.begin(), waits_.end(),
                              [&](const SyncRequest& wait) { return TryGrant(wait, now); }),
               waits_.end());
  if (question_) Answer(*std::exchange(question_, std::nullopt), now);
  ReportLevels(now);
  return kNever;
}

void SyncUnit::ListMemory(WorkingSet& set) const {
  Block::ListMemory(set);
  set.Add(*this);
  set.AddElements(semaphores_);
  set.AddElements(waits_);
}

void SyncUnit::Take(const SyncRequest& request, Cycle now) {
  if (request.peer != kHostPeer &&
      (request.semaphore == kNoSemaphore || request.semaphore > config_.semaphores)) {
    Fail(request.origin, request.pc,
         fmt::format("there is no semaphore {}; they run from 1 to {}", request.semaphore,
                     config_.semaphores));
    return;
  }
  if (request.peer != kThisCore && request.peer != place().peer()) {
    Forward(request, now);
    return;
  }
  if (request.semaphore >= semaphores_.size()) semaphores_.resize(request.semaphore + 1);
  if (request.kind == SyncRequest::Kind::kWait) {
    waits_.push_back(request);
  } else if (request.kind >= SyncRequest::Kind::kRead) {
    question_ = request;
  } else {
    Add(request, now);
  }
}

void SyncUnit::Forward(const SyncRequest& signal, Cycle now) {
  if (signal.peer == kHostPeer) {
    outgoing.Send(signal, now + 1, kToHost);
  } else if (!run().NamesACore(signal.peer)) {
    Fail(signal.origin, signal.pc,
         fmt::format("there is no peer {}; they run from 1 to {}", signal.peer,
                     run().chip_count * run().cores_per_chip));
  } else if (run().ChipOf(signal.peer) != place().chip) {
    outgoing.Send(signal, now + 1, kToOtherChips);
  } else {
    // A copy has already paid for the way to the other core.
    const bool paid = signal.kind == SyncRequest::Kind::kArrival;
    outgoing.Send(signal, now + (paid ? 1 : config_.peer_signal_cycles), kToOtherCore);
  }
}

void SyncUnit::Add(const SyncRequest& signal, Cycle now) {
  const uint64_t value = ValueOf(signal.semaphore) + signal.count;
  if (value > kMaxValue) {
    Fail(signal.origin, signal.pc, fmt::format("semaphore {} overflows 32 bits", signal.semaphore));
    return;
  }
  Set(signal.semaphore, value, now);
  semaphores_[signal.semaphore].last_signaller = static_cast<uint8_t>(SignallerOf(signal));
  if (Observer* observer = run().observer) observer->OnSignalLanded(place().peer(), signal, now);
}

bool SyncUnit::TryGrant(const SyncRequest& wait, Cycle now) {
  const Semaphore semaphore = semaphores_[wait.semaphore];
  if (semaphore.value < wait.count) return false;
  Set(wait.semaphore, semaphore.value - wait.count, now);
  if (Observer* observer = run().observer) observer->OnWaitGranted(wait, now);
  queues.Send({wait.origin.queue, static_cast<StallReason>(semaphore.last_signaller)}, now + 1,
              block_of_queue_[wait.origin.queue]);
  return true;
}

void SyncUnit::Answer(const SyncRequest& question, Cycle now) {
  using Kind = SyncRequest::Kind;
  if (question.kind == Kind::kWithdraw) return Withdraw(now);
  const auto value = static_cast<uint32_t>(ValueOf(question.semaphore));
  SyncRequest seen = question;
  uint32_t answer = 0;
  if (question.kind == Kind::kRead) {
    answer = seen.count = value;
  } else if (question.kind == Kind::kTry) {
    answer = value >= question.count;
    if (answer != 0) Set(question.semaphore, value - question.count, now);
  } else if (question.count != 0) {
    levels_[question.semaphore] = question.count;
  } else {
    levels_.erase(question.semaphore);
  }
  if (answer != 0 && run().observer != nullptr) run().observer->OnSemaphoreSeen(seen, now);
  TellCore(Grant::Kind::kAnswer, answer, {}, now);
}

void SyncUnit::Withdraw(Cycle now) {
  const auto wait = std::find_if(waits_.begin(), waits_.end(), [](const SyncRequest& each) {
    return each.origin.queue == kScalarQueue;
  });
  if (wait == waits_.end()) return;
  waits_.erase(wait);
  TellCore(Grant::Kind::kWithdrawn, 0, {}, now);
}

void SyncUnit::ReportLevels(Cycle now) {
  const auto reached = std::find_if(levels_.begin(), levels_.end(), [this](const auto& level) {
    return ValueOf(level.first) >= level.second;
  });
  const SemaphoreId lowest = reached != levels_.end() ? reached->first : kNoSemaphore;
  if (lowest == std::exchange(reported_, lowest)) return;
  TellCore(Grant::Kind::kLevel, lowest,
           static_cast<StallReason>(semaphores_[lowest].last_signaller), now);
}

void SyncUnit::TellCore(Grant::Kind kind, uint32_t value, StallReason reason, Cycle now) {
  queues.Send({kScalarQueue, reason, kind, value}, now + 1, block_of_queue_[kScalarQueue]);
}

void SyncUnit::Set(SemaphoreId semaphore, uint64_t value, Cycle now) {
  semaphores_[semaphore].value = value;
  if (!scope_) return;
  probes_.resize(semaphores_.size());
  if (!probes_[semaphore]) probes_[semaphore] = scope_.Number(fmt::format("s{}", semaphore), 32);
  probes_[semaphore].Set(now, value);
}

StallReason SyncUnit::SignallerOf(const SyncRequest& signal) const {
  const Peer core = signal.origin.core;
  if (core == place().peer()) return StallOn(UnitKindOf(signal.origin.queue));
  if (core == kHostPeer) return StallReason::kHost;
  return run().ChipOf(core) == place().chip ? StallReason::kOtherCore : StallReason::kOtherChip;
}

}  // namespace tpuvp
