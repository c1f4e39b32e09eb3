#include "platform/analysis/checks/signal_history.h"

#include <iterator>
#include <tuple>
#include <utility>

namespace tpuvp {
namespace {

// Bounds the work of a wait. Past it the oldest signals are taken to have come first, which can
// hide a race but not invent one.
constexpr int kMaxRivals = 32;

auto OrderOf(const SentSignal& signal) {
  return std::tie(signal.cycle, signal.origin.core, signal.origin.sequence);
}

}  // namespace

std::optional<SentSignal> SignalHistory::Add(SentSignal signal) {
  if (signal.count == 0) return std::nullopt;
  std::optional<SentSignal> relied_on = Challenge(signal);
  Insert(std::move(signal));
  return relied_on;
}

// A copy that does not come after the last wait could have overtaken those that the wait took.
std::optional<SentSignal> SignalHistory::Challenge(const SentSignal& rival) {
  if (!rival.copy || taken_.empty() || rival.clock.Covers(taken_.front().witness().wait)) {
    return std::nullopt;
  }
  for (SentSignal& taken : std::exchange(taken_, {})) {
    if (taken.KnownTo(rival.clock)) continue;
    if (taken.witness().reliance) return taken;
    taken.witness() = {};
    owed_ += taken.count;
    Insert(std::move(taken));
  }
  return std::nullopt;
}

void SignalHistory::Insert(SentSignal signal) {
  in_order_ = !signal.copy && (signals_.empty() ||
                               (in_order_ && signals_.back().epoch.thread == signal.epoch.thread));
  auto place = signals_.end();
  while (place != signals_.begin() && OrderOf(*std::prev(place)) > OrderOf(signal)) --place;
  signals_.insert(place, std::move(signal));
}

void SignalHistory::Consume(Iterator signal, Epoch wait, VectorClock& clock) {
  clock.Join(signal->clock);
  owed_ -= signal->count;
  if (signal->copy) {
    signal->witness().wait = wait;
    taken_.push_back(std::move(*signal));
  }
  signals_.erase(signal);
}

void SignalHistory::Wait(uint32_t count, Epoch wait, Cycle now, VectorClock& clock) {
  owed_ += count;
  taken_.clear();
  TakeCount(wait, now, clock);
  if (owed_ > 0) taken_.clear();
  // As if those that started in this cycle had been added after it.
  for (auto late = signals_.rbegin();
       !taken_.empty() && late != signals_.rend() && late->cycle >= now; ++late) {
    Challenge(*late);
  }
}

void SignalHistory::TakeCount(Epoch wait, Cycle now, VectorClock& clock) {
  // Signals from this cycle on are left out, since whether they have been seen depends on the
  // order of processes. None of them can have landed.
  const auto is_under_way = [&](Iterator signal) {
    return signal != signals_.end() && signal->cycle < now;
  };
  auto end = signals_.begin();
  int enough = 0;
  for (int64_t sum = 0; sum < owed_ && is_under_way(end); ++enough) sum += end++->count;
  if (enough == 0) return;

  const bool has_choice = !in_order_ && (is_under_way(end) || enough > 1);
  for (; enough > (has_choice ? kMaxRivals : 0); --enough) Consume(signals_.begin(), wait, clock);
  if (!has_choice) return;
  for (int i = 0; i < kMaxRivals && is_under_way(end); ++i) ++end;
  WaitForSome(end, wait, clock);
}

// The signals before `end` can make up the count in more ways than one.
void SignalHistory::WaitForSome(Iterator end, Epoch wait, VectorClock& clock) {
  std::vector<VectorClock::Weighted> clocks;
  int64_t total = 0;
  for (auto signal = signals_.begin(); signal != end; ++signal) {
    clocks.push_back({&signal->clock, signal->count});
    total += signal->count;
  }
  const bool needs_all = total <= owed_;
  if (!needs_all) clock.JoinQuorum(clocks, owed_);

  std::vector<Iterator> known;
  for (auto signal = signals_.begin(); signal != end; ++signal) {
    if (needs_all || signal->KnownTo(clock) || (signal->copy && IsNeeded(*signal, end))) {
      known.push_back(signal);
    }
  }
  for (const Iterator signal : known) Consume(signal, wait, clock);
}

bool SignalHistory::IsNeeded(const SentSignal& copy_signal, Iterator end) const {
  int64_t without = 0;
  for (auto other = signals_.begin(); other != end && without < owed_; ++other) {
    if (&*other != &copy_signal && !copy_signal.KnownTo(other->clock)) without += other->count;
  }
  return without < owed_;
}

}  // namespace tpuvp
