#include "platform/system/fast/period_skipper.h"

#include <algorithm>
#include <numeric>

#include "platform/system/fast/tally.h"

namespace tpuvp {
namespace {

constexpr size_t kMostTrialsOfAScale = 32;
// Not a time, since sums of energy round by where skipping has paused.
constexpr uint64_t kInstructionsBetweenPauses = 1 << 22;

// A stall that is under way at a mark has no reason yet, so it gets the queue's most common one.
void BlameUnfinishedStalls(const QueueCounters& skipped, QueueCounters& whole) {
  constexpr auto kUnfinished = static_cast<size_t>(StallReason::kUnfinished);
  auto& stalls = whole.stall_cycles;
  stalls[kUnfinished] -= skipped.stall_cycles[kUnfinished];
  *std::max_element(stalls.begin(), stalls.begin() + kUnfinished) +=
      skipped.stall_cycles[kUnfinished];
}

}  // namespace

PeriodSkipper::PeriodSkipper(LocalPod& pod, RunContext& run, Shortcuts& shortcuts,
                             Cycle cycle_limit)
    : pod_(pod), run_(run), shortcuts_(shortcuts), cycle_limit_(cycle_limit) {
  shortcuts.on_milestone = [this](const Milestone& milestone) {
    milestones_.emplace(milestone.cycle, milestone);
    if (milestone.cycle >= shortcuts_.horizon) return;
    shortcuts_.horizon = milestone.cycle + 1;
    pod_.Pause();
  };
}

PodOutput PeriodSkipper::Advance() {
  if (period_) {
    SkipSome();
    return {};
  }
  const Cycle stop = milestones_.empty() ? run_.clock.last_cycle() : milestones_.begin()->first;
  shortcuts_.horizon = stop + 1;
  if (pod_.State().next > stop) {
    Pass(milestones_.extract(milestones_.begin()).mapped());
    return {};
  }
  PodOutput output = pod_.Advance(stop, /*heeds_host=*/false);
  for (ConsoleWrite& write : output.console) write.cycle = WholeCycle(write.cycle);
  return output;
}

PeriodSkipper::Mark PeriodSkipper::MarkAt(Cycle now) {
  Mark mark{{}, pod_.OutcomeAt(now)};
  for (const Core* core : pod_.cores()) mark.poses.emplace_back(*core, now);
  const std::vector<uint64_t>& windows = run_.power.window_picojoules();
  mark.picojoules = std::accumulate(windows.begin(), windows.end(), 0.0);
  mark.counters.power = {};
  AddCounters(skipped_, 1, mark.counters);
  return mark;
}

void PeriodSkipper::Pass(const Milestone& milestone) {
  paused_cycle_ = milestone.cycle;
  std::deque<Trial>& trials = trials_[milestone.scale];
  if (milestone.kind == Milestone::Kind::kBegin) {
    if (trials.size() == kMostTrialsOfAScale) trials.pop_front();
    return trials.push_back({milestone, MarkAt(milestone.cycle)});
  }
  const auto trial = std::find_if(trials.begin(), trials.end(), [&](const Trial& each) {
    return each.start.core == milestone.core && each.start.signature == milestone.signature;
  });
  if (trial == trials.end()) return;
  if (milestone.kind == Milestone::Kind::kEnd) period_ = PeriodSince(*trial, milestone.cycle);
  trials.erase(trial);
}

std::optional<PeriodSkipper::Period> PeriodSkipper::PeriodSince(const Trial& trial, Cycle now) {
  Period period{trial.start};
  const Cycle cycles = now + skipped_.cycles - trial.mark.counters.cycles;
  if (cycles == 0) return std::nullopt;
  for (size_t i = 0; i < pod_.cores().size(); ++i) {
    const Core& core = *pod_.cores()[i];
    std::optional<CoreStride> stride =
        StrideBetween(trial.mark.poses[i], CorePose(core, now), cycles, *core.scalar().fast());
    if (!stride) return std::nullopt;
    period.strides.push_back(std::move(*stride));
  }
  const auto moves = [](const CoreStride& stride) { return stride.period.instructions != 0; };
  if (std::none_of(period.strides.begin(), period.strides.end(), moves)) return std::nullopt;
  Mark mark = MarkAt(now);
  period.counters = std::move(mark.counters);
  AddCounters(trial.mark.counters, -1, period.counters);
  for (auto& [id, region] : period.counters.regions) {
    // A ledger may since have taken time from a region that it was about to charge.
    if (static_cast<int64_t>(region.own_cycles) < 0) region.own_cycles = 0;
  }
  ChargeWaitingChips(period);
  period.picojoules = mark.picojoules - trial.mark.picojoules;
  return period;
}

// A ledger charges a wait only when it ends, so it has nothing yet for a chip that waits
// throughout.
void PeriodSkipper::ChargeWaitingChips(Period& period) const {
  const std::vector<const Core*>& cores = pod_.cores();
  for (size_t first = 0; first < cores.size(); first += run_.cores_per_chip) {
    std::vector<const Entry*> waits;
    bool is_still = true;
    for (size_t i = first; i < first + run_.cores_per_chip; ++i) {
      is_still = is_still && period.strides[i].period.instructions == 0;
      waits.push_back(cores[i]->scalar().blocking_wait());
      for (const QueueId id : cores[i]->Queues())
        waits.push_back(cores[i]->UnitOf(id)->BlockingWaitOf(id));
    }
    waits.erase(std::remove(waits.begin(), waits.end(), nullptr), waits.end());
    if (!is_still || waits.empty()) continue;
    const auto rank = [this](const Entry* wait) {
      return std::pair(run_.collective_regions.count(wait->region) == 0, wait->issue_cycle);
    };
    const Entry* cause =
        *std::min_element(waits.begin(), waits.end(),
                          [&](const Entry* a, const Entry* b) { return rank(a) < rank(b); });
    RegionCounters& region = period.counters.regions[cause->region];
    region.own_cycles += period.counters.cycles;
    if (!rank(cause).first) region.active_cycles += period.counters.cycles;
  }
}

// It returns now and then, so that the run can be interrupted.
void PeriodSkipper::SkipSome() {
  uint64_t instructions = 0;
  for (const CoreStride& stride : period_->strides) instructions += stride.period.instructions;
  uint64_t count = 0;
  bool goes_on = true;
  while (goes_on && count * instructions < kInstructionsBetweenPauses) {
    goes_on = SkipOne(*period_, count);
    count += goes_on ? 1 : 0;
  }
  if (count > 0) Account(*period_, count);
  if (!goes_on) period_.reset();
}

// All cores skip it or none does, so that their signals and waits stay paired.
bool PeriodSkipper::SkipOne(const Period& period, uint64_t already_skipped) {
  const std::vector<const Core*>& cores = pod_.cores();
  const Cycle end =
      paused_cycle_ + skipped_.cycles + (already_skipped + 1) * period.counters.cycles;
  bool is_alike = end < cycle_limit_;
  size_t rehearsed = 0;
  for (; is_alike && rehearsed < cores.size(); ++rehearsed) {
    const Core& core = *cores[rehearsed];
    const CoreStride& stride = period.strides[rehearsed];
    if (stride.period.instructions != 0) is_alike = core.scalar().fast()->Rehearse(stride.period);
    for (const auto& [semaphore, gain] : stride.gains) {
      is_alike = is_alike && core.sync().ValueOf(semaphore) + gain <= UINT32_MAX;
    }
  }
  for (size_t i = 0; i < rehearsed; ++i) {
    const CoreStride& stride = period.strides[i];
    if (stride.period.instructions == 0) continue;
    FastCore& core = *cores[i]->scalar().fast();
    if (!is_alike) {
      core.TakeBack();
      continue;
    }
    core.Keep(stride.period);
    for (const auto& [semaphore, gain] : stride.gains) cores[i]->sync().Raise(semaphore, gain);
  }
  return is_alike;
}

void PeriodSkipper::Account(const Period& period, uint64_t count) {
  const Cycle cycles = count * period.counters.cycles;
  shortcuts_.has_skipped = true;
  AddCounters(period.counters, count, skipped_);
  skipped_by_[paused_cycle_] = skipped_.cycles;
  run_.power.AddSkipped(paused_cycle_, cycles, count * period.picojoules);
  for (const Core* core : pod_.cores()) core->scalar().fast()->AddSkippedCycles(cycles);
  for (const auto& [id, region] : period.counters.regions) {
    if (region.commands == 0) continue;
    Cycle& last_cycle = skipped_.regions[id].last_cycle;
    last_cycle = std::max(last_cycle, WholeCycle(run_.regions[id].last_cycle)) + cycles;
  }
  SkippedLoop& loop = loops_[{period.start.core, period.start.pc}];
  loop.region = period.start.region;
  loop.periods += count;
  loop.cycles += cycles;
}

Cycle PeriodSkipper::WholeCycle(Cycle cycle) const {
  const auto later = skipped_by_.lower_bound(cycle);
  return later == skipped_by_.begin() ? cycle : cycle + std::prev(later)->second;
}

Outcome PeriodSkipper::OutcomeAt(Cycle end) {
  Outcome outcome = pod_.OutcomeAt(end);
  AddCounters(skipped_, 1, outcome);
  for (size_t chip = 0; chip < skipped_.chips.size(); ++chip) {
    for (size_t index = 0; index < skipped_.chips[chip].cores.size(); ++index) {
      CoreOutcome& core = outcome.chips[chip].cores[index];
      if (core.exit_cycle) core.exit_cycle = WholeCycle(*core.exit_cycle);
      for (size_t queue = 0; queue < core.queues.size(); ++queue) {
        BlameUnfinishedStalls(skipped_.chips[chip].cores[index].queues[queue], core.queues[queue]);
      }
    }
  }
  for (auto& [id, region] : outcome.regions) {
    if (region.first_cycle != kNever) region.first_cycle = WholeCycle(region.first_cycle);
    region.last_cycle = std::max(WholeCycle(region.last_cycle), skipped_.regions[id].last_cycle);
  }
  return outcome;
}

std::vector<SkippedLoop> PeriodSkipper::Loops(const ProgramImage& program) const {
  std::vector<SkippedLoop> loops;
  for (const auto& [place, loop] : loops_) {
    loops.push_back(loop);
    loops.back().source = program.On(place.first).SourceOf(place.second);
  }
  std::stable_sort(loops.begin(), loops.end(),
                   [](const SkippedLoop& a, const SkippedLoop& b) { return a.cycles > b.cycles; });
  return loops;
}

}  // namespace tpuvp
