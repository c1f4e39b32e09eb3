#include "platform/analysis/checks/signal_history.h"

#include <algorithm>
#include <iterator>
#include <tuple>
#include <utility>

namespace tpuvp {
namespace {

// The newest signals say the most, so every wait looks at this many. Each signal also pays for this
// many looks at older ones, which keeps the whole run linear. A wait that leaves signals out learns
// less, never more, so it cannot hide a race.
constexpr int64_t kSignalsPerWait = 64;
constexpr size_t kFewTakes = 8;

auto OrderOf(const SentSignal& signal) {
  return std::tie(signal.cycle, signal.origin.core, signal.origin.sequence);
}

}  // namespace

std::optional<TakenSignal> SignalHistory::Add(SentSignal signal) {
  if (signal.count == 0) return std::nullopt;
  credit_ += kSignalsPerWait;
  std::optional<TakenSignal> relied_on = Challenge(signal, 0);
  Insert(std::move(signal));
  return relied_on;
}

// A signal that does not come after a wait could have overtaken those that the wait took.
std::optional<TakenSignal> SignalHistory::Challenge(const SentSignal& rival, size_t first_take) {
  // A signal that was taken has challenged those of the earlier waits itself, so a rival that knows
  // of it is no threat to them.
  uint64_t known_wait = 0;
  for (size_t index = taken_.size(); index-- > first_take;) {
    TakenSignal& taken = taken_[index];
    Witness& witness = *taken.signal.witness();
    if (rival.clock.Covers(witness.wait)) break;
    if (known_wait != 0 && taken.wait.origin.sequence != known_wait) break;
    if (taken.signal.Precedes(rival)) {
      known_wait = taken.wait.origin.sequence;
      continue;
    }
    taken.rival_count += rival.count;
    if (taken.rival_count < taken.signal.count) continue;
    if (witness.reliance) return taken;
    witness.wait = {};
    if (taken.signal.copy) --taken.signal.copy->takes;
    if (taken.signal.closing) taken.signal.closing->disputed = true;
    owed_ += taken.signal.count;
    Insert(std::move(taken.signal));
    taken_.erase(taken_.begin() + index);
  }
  return std::nullopt;
}

// Whatever threatens the takes of an older wait also threatens the newest that was relied on.
void SignalHistory::ForgetOldTakes() {
  if (taken_.size() < 2 * takes_kept_ + kFewTakes) return;
  const auto relied_on = [](const TakenSignal& taken) {
    return taken.signal.witness()->reliance != nullptr;
  };
  const auto newest = std::find_if(taken_.rbegin(), taken_.rend(), relied_on);
  const uint64_t oldest_wait = newest == taken_.rend() ? 0 : newest->wait.origin.sequence;
  const auto forget = [&](const TakenSignal& taken) {
    const SentSignal& signal = taken.signal;
    const bool has_accesses =
        signal.copy ? signal.copy.use_count() > signal.copy->takes : signal.closing.use_count() > 1;
    if (taken.wait.origin.sequence >= oldest_wait && (has_accesses || relied_on(taken)))
      return false;
    if (signal.copy) --signal.copy->takes;
    return true;
  };
  taken_.erase(std::remove_if(taken_.begin(), taken_.end(), forget), taken_.end());
  takes_kept_ = taken_.size();
}

void SignalHistory::Insert(SentSignal signal) {
  in_order_ = !signal.copy && (signals_.empty() ||
                               (in_order_ && signals_.back().epoch.thread == signal.epoch.thread));
  total_ += signal.count;
  auto place = signals_.end();
  while (place != signals_.begin() && OrderOf(*std::prev(place)) > OrderOf(signal)) --place;
  signals_.insert(place, std::move(signal));
}

void SignalHistory::Consume(Iterator signal, VectorClock& clock) {
  clock.Join(signal->clock);
  owed_ -= signal->count;
  total_ -= signal->count;
  if (Witness* witness = signal->witness()) {
    witness->wait = last_wait_epoch_;
    if (signal->copy) ++signal->copy->takes;
    taken_.push_back({std::move(*signal), last_wait_});
  }
  signals_.erase(signal);
}

void SignalHistory::Wait(const SyncRequest& wait, Epoch epoch, Cycle now, VectorClock& clock) {
  if (read_) clock.Join(*std::exchange(read_, std::nullopt));
  last_wait_ = wait;
  last_wait_epoch_ = epoch;
  owed_ += wait.count;
  ForgetOldTakes();
  const size_t first_take = taken_.size();
  TakeCount(now, clock);
  // As if those that started in this cycle had been added after it.
  for (auto late = signals_.rbegin(); late != signals_.rend() && late->cycle >= now; ++late) {
    Challenge(*late, first_take);
  }
}

void SignalHistory::Read(const SyncRequest& read, Epoch epoch, Cycle now, VectorClock& learnt) {
  Wait(read, epoch, now, learnt);
  owed_ -= read.count;
  learnt.Raise(epoch);
  read_ = learnt;
}

void SignalHistory::TakeCount(Cycle now, VectorClock& clock) {
  // Signals from this cycle on are left out, since whether they have been seen depends on the
  // order of processes. None of them can have landed.
  auto end = signals_.end();
  int64_t spare = total_ - owed_;
  while (end != signals_.begin() && std::prev(end)->cycle >= now) spare -= (--end)->count;

  if (!in_order_ && spare > 0) return WaitForSome(end, spare, clock);
  while (owed_ > 0 && signals_.begin() != end) Consume(signals_.begin(), clock);
}

// The signals before `end` can make up the count in more ways than one, since they have `spare` too
// much.
void SignalHistory::WaitForSome(Iterator end, int64_t spare, VectorClock& clock) {
  if (owed_ <= 0) return;
  std::vector<VectorClock::Weighted> clocks;
  VectorClock known_to_any = clock;
  int64_t count = 0;
  auto begin = end;
  for (int64_t seen = 0; begin != signals_.begin() && (seen < kSignalsPerWait || credit_ > 0);
       ++seen) {
    if (seen >= kSignalsPerWait) --credit_;
    count += (--begin)->count;
    if (clocks.empty() || !clocks.back().clock->IsSameAs(begin->clock)) {
      clocks.push_back({&begin->clock, 0});
      known_to_any.Join(begin->clock);
    }
    clocks.back().weight += begin->count;
  }
  if (count > spare) clock.JoinQuorum(clocks, count - spare);

  std::vector<Iterator> known;
  for (auto signal = begin; signal != end; ++signal) {
    const bool may_be_needed =
        signal->copy && (signal->keeps_order || signal->KnownTo(known_to_any));
    if (signal->KnownTo(clock) || (may_be_needed && IsNeeded(signal, end, spare))) {
      known.push_back(signal);
    }
  }
  const bool saw_all = begin == signals_.begin();
  for (const Iterator signal : known) Consume(signal, clock);
  if (!saw_all) return;
  in_order_ = std::all_of(signals_.begin(), signals_.end(), [this](const SentSignal& signal) {
    return !signal.copy && signal.epoch.thread == signals_.front().epoch.thread;
  });
}

// Whether the count cannot be made up without the copy or a signal that knows of it.
bool SignalHistory::IsNeeded(Iterator copy_signal, Iterator end, int64_t spare) {
  spare -= copy_signal->count;
  int64_t seen = 0;
  for (auto other = std::prev(end); other != copy_signal && spare >= 0; --other) {
    if (++seen > kSignalsPerWait && --credit_ < 0) break;
    if (copy_signal->Precedes(*other)) spare -= other->count;
  }
  return spare < 0;
}

}  // namespace tpuvp
