#include "platform/system/fast/attempt.h"

#include <algorithm>
#include <chrono>
#include <stdexcept>

namespace tpuvp {
namespace {

constexpr auto kAdvanceTime = std::chrono::milliseconds(50);
// Short, since a milestone can be marked no sooner than this after it.
constexpr Cycle kFastQuantumCycles = 1024;
constexpr size_t kLeaders = 4;

// The most that folding may be estimated to change the time by.
constexpr double kMostDoubt = 0.005;
// Where a folded link overdraws its one channel, a real one has a second but may have to wait.
// This is twice the share of that time that an all-to-all loses.
constexpr double kOverdraftLoss = 0.25;

}  // namespace

Attempt::Attempt(const PodSetup& setup, const ShortcutPlan& plan,
                 const std::vector<HostWrite>& writes)
    : run_(setup.run),
      program_(setup.program),
      cycle_limit_(setup.settings.CycleLimit(run_.clock)),
      settings_(setup.settings),
      shortcuts_(Fold(setup.topology, plan.axes), plan.skips_periods),
      pod_(Prepared(setup, plan), 0, run_.chip_count),
      skipper_(pod_, run_, shortcuts_, cycle_limit_) {
  shortcuts_.notice_cycles = kFastQuantumCycles + pod_.hop_cycles();
  for (const HostWrite& write : writes) {
    if (run_.fold.StandInFor(write.chip) != write.chip) continue;
    if (!pod_.Access(write.chip, write.core, write.address,
                     const_cast<uint8_t*>(write.bytes.data()), write.bytes.size(),
                     /*is_write=*/true)) {
      throw std::runtime_error("an argument lies in no memory");
    }
  }
}

PodSetup Attempt::Prepared(const PodSetup& setup, const ShortcutPlan& plan) {
  run_.fold = shortcuts_.spreads.fold();
  shortcuts_.values_differ_along = plan.values_differ_along & plan.axes;
  settings_.quantum_cycles = kFastQuantumCycles;
  settings_.run_ahead_from_chips = 1;

  std::vector<Peer> cores;
  for (Peer core = 1; run_.NamesACore(core); ++core) {
    if (run_.fold.StandInFor(run_.ChipOf(core)) == run_.ChipOf(core)) cores.push_back(core);
  }
  for (size_t i = 0; plan.skips_periods && i < kLeaders; ++i) {
    shortcuts_.leaders.push_back(cores[i * cores.size() / kLeaders]);
  }
  return {setup.chip, setup.topology, program_, settings_, run_, nullptr, {}, nullptr, &shortcuts_};
}

// Only a whole run can say where and when a program fails.
Setback Attempt::Hopeless(std::string cause) const {
  return {run_.fold.axes(), /*stops_skipping=*/true, std::move(cause)};
}

AttemptNews Attempt::Advance() {
  const auto deadline = std::chrono::steady_clock::now() + kAdvanceTime;
  for (;;) {
    const PodState state = pod_.State();
    const Cycle now = skipper_.WholeCycle(state.now + 1) - 1;
    if (run_.failures.first() || (state.first_running && state.next == kNever) ||
        (state.first_running ? now : skipper_.WholeCycle(state.last_exit)) + 1 >= cycle_limit_) {
      return {0, Hopeless("the program fails or meets its limit of cycles")};
    }
    if (state.next == kNever) break;
    if (std::chrono::steady_clock::now() >= deadline) return {std::min(now, cycle_limit_ - 1)};
    try {
      const PodOutput output = skipper_.Advance();
      console_.insert(console_.end(), output.console.begin(), output.console.end());
      if (!output.signals.empty()) return {0, Hopeless("the firmware signals the host")};
    } catch (const std::exception&) {
      if (!shortcuts_.setback) throw;
      return {0, shortcuts_.setback};
    }
  }
  AttemptNews news = Finish();
  news.setback = DoubtAbout(*news.outcome);
  return news;
}

AttemptNews Attempt::Finish() {
  const PodState state = pod_.State();
  Outcome outcome = skipper_.OutcomeAt(state.first_running ? state.now : state.last_exit);
  outcome.fast.emplace().loops = skipper_.Loops(program_);
  return {outcome.cycles, std::nullopt, std::move(outcome), std::move(console_)};
}

std::optional<Setback> Attempt::DoubtAbout(const Outcome& outcome) const {
  double size_cycles = 0;
  AxisSet size_axes = 0;
  for (const Core* core : pod_.cores()) {
    const Doubt doubt = core->scalar().fast()->doubt();
    size_cycles = std::max(size_cycles, doubt.CyclesIn(outcome.cycles));
    size_axes |= doubt.axes;
  }
  double link_cycles = 0;
  AxisSet link_axis = 0;
  for (const ChipOutcome& chip : outcome.chips) {
    for (const LinkOutcome& link : chip.links) {
      const int axis = AxisOf(link.direction);
      if (kOverdraftLoss * link.overdrawn_cycles <= link_cycles) continue;
      link_cycles = kOverdraftLoss * link.overdrawn_cycles;
      link_axis = AxisBit(axis);
    }
  }
  if (size_cycles + link_cycles <= kMostDoubt * outcome.cycles) return std::nullopt;
  if (size_cycles > link_cycles) {
    return Setback{size_axes, /*stops_skipping=*/false,
                   "the chips differ too much in the sizes or the order of their commands"};
  }
  return Setback{link_axis, /*stops_skipping=*/false, "its links are congested"};
}

}  // namespace tpuvp
