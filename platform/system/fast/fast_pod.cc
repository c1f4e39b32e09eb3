#include "platform/system/fast/fast_pod.h"

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

#include "models/scalar/fast/digest.h"
#include "platform/system/fast/attempt_process.h"
#include "platform/system/fast/tally.h"
#include "support/input_error.h"

namespace tpuvp {
namespace {

using PodMaker = std::function<std::unique_ptr<Pod>(const PodSetup&)>;

// Those along which some chip's digest is not its neighbour's.
AxisSet AxesOfDifference(const std::vector<Digest>& by_chip, const Topology& topology) {
  AxisSet axes = 0;
  for (int chip = 0; chip < topology.chip_count(); ++chip) {
    for (int axis = 0; axis < kTorusAxes; ++axis) {
      const std::optional<int> next = topology.Neighbour(chip, DirectionOf(axis, /*forward=*/true));
      if (next && by_chip[*next].value() != by_chip[chip].value()) axes |= AxisBit(axis);
    }
  }
  return axes;
}

// Makes attempts, each with fewer shortcuts than the last, until one ends. With none left, it is
// the pod that the run would have had anyway.
class FastPod final : public Pod {
 public:
  FastPod(const PodSetup& setup, PodMaker make_whole, const char* obstacle)
      : setup_(setup), make_whole_(std::move(make_whole)) {
    if (setup.watcher != nullptr || setup.trace || setup.debug != nullptr) {
      throw InputError("--fast",
                       "skips commands that checks, waveforms, profiles and logs must see");
    }
    const Topology& topology = setup.topology;
    plan_.skips_periods = true;
    for (int axis = 0; axis < kTorusAxes; ++axis) {
      if (topology.wraps(axis)) {
        plan_.axes |= AxisBit(axis);
      } else if (topology.length(axis) > 1) {
        Explain(AxisBit(axis), /*stops_skipping=*/false, "it does not wrap");
      }
    }
    if (topology.twisted()) Retreat({plan_.axes, /*stops_skipping=*/false, "the torus is twisted"});
    if (obstacle != nullptr) Retreat({plan_.axes, /*stops_skipping=*/true, obstacle});
  }

  bool Access(int chip, int core, uint64_t address, uint8_t* data, uint64_t bytes,
              bool is_write) override {
    if (whole_) return whole_->Access(chip, core, address, data, bytes, is_write);
    if (is_write) writes_.push_back({chip, core, address, {data, data + bytes}});
    return is_write;
  }
  void RingDoorbell(const HostSignal& doorbell) override { Whole().RingDoorbell(doorbell); }
  void Transfer(const HostTransfer& transfer) override { Whole().Transfer(transfer); }
  Waits FindWaits() override { return Whole().FindWaits(); }
  Core& CoreAt(int chip, int core) override { return Whole().CoreAt(chip, core); }
  Cycle now() const override { return whole_ ? whole_->now() : news_.now; }

  PodState State() override {
    if (whole_) return whole_->State();
    if (news_.outcome) return {news_.now, kNever, /*cycle_is_over=*/true, std::nullopt, news_.now};
    return {news_.now, news_.now + 1, /*cycle_is_over=*/true, PodState::RunningCore{}};
  }

  PodOutput Advance(Cycle last_cycle, bool heeds_host) override {
    if (whole_) return whole_->Advance(last_cycle, heeds_host);
    if (!attempt_) CompareChips();
    if (whole_) return {};
    news_ = CurrentAttempt().Advance();
    if (news_.setback) Retreat(Setback(*news_.setback));
    return {ConsoleOfAllChips()};
  }

  Outcome OutcomeAt(Cycle end) override {
    if (!whole_ && !news_.outcome) news_ = CurrentAttempt().Finish();
    if (news_.setback) throw std::runtime_error(news_.setback->cause);
    const Fold fold(setup_.topology, plan_.axes);
    Outcome outcome = whole_ ? whole_->OutcomeAt(end) : Unfolded(*news_.outcome, fold);
    // The prices do not travel between processes.
    if (!whole_) outcome.power = PowerMeter(setup_.run.power) += outcome.power;
    FastOutcome& fast = outcome.fast ? *outcome.fast : outcome.fast.emplace();
    for (int axis = 0; axis < kTorusAxes; ++axis) {
      if (fold.Folds(axis)) fast.folded_axes.push_back(axis);
    }
    fast.simulated_chips = setup_.run.chip_count / fold.twin_count();
    fast.obstacles = obstacles_;
    return outcome;
  }

 private:
  Pod& Whole() const {
    if (!whole_) throw std::logic_error("a run that takes shortcuts has no chips in this process");
    return *whole_;
  }

  const AttemptProcess& CurrentAttempt() {
    if (!attempt_) {
      attempt_.emplace([this] { return std::make_unique<Attempt>(setup_, plan_, writes_); });
    }
    return *attempt_;
  }

  // Twins must start out alike in all that their scalar cores can see.
  void CompareChips() {
    const RunContext& run = setup_.run;
    std::vector<Digest> firmware(run.chip_count);
    std::vector<Digest> values(run.chip_count);
    for (Peer core = 1; run.NamesACore(core); ++core) {
      firmware[run.ChipOf(core)].Add(reinterpret_cast<uintptr_t>(&setup_.program.On(core)));
    }
    for (const HostWrite& write : writes_) {
      auto& digests = SpaceOf(write.address) == MemorySpace::kScalar ? firmware : values;
      digests[write.chip].Add(write.core).Add(write.address);
      digests[write.chip].AddBytes(write.bytes.data(), write.bytes.size());
    }
    plan_.values_differ_along = AxesOfDifference(values, setup_.topology);
    Retreat({AxesOfDifference(firmware, setup_.topology), /*stops_skipping=*/false,
             "the chips differ in their firmware or its arguments"});
  }

  void Explain(AxisSet axes, bool stops_skipping, const std::string& cause) {
    std::vector<std::string> losses;
    for (int axis = 0; axis < kTorusAxes; ++axis) {
      if ((axes & AxisBit(axis)) != 0) losses.push_back(fmt::format("fold {}", "xyz"[axis]));
    }
    if (stops_skipping) losses.emplace_back("skip periods");
    if (losses.empty()) return;
    obstacles_.push_back(fmt::format("cannot {}: {}", fmt::join(losses, " or "), cause));
  }

  void Retreat(const Setback& setback) {
    std::string cause = setback.cause;
    if (setback.core != kThisCore) {
      cause += ", at " + setup_.program.On(setback.core).SourceOf(setback.pc);
    }
    Explain(setback.axes & plan_.axes, setback.stops_skipping && plan_.skips_periods, cause);
    plan_.axes &= ~setback.axes;
    plan_.skips_periods = plan_.skips_periods && !setback.stops_skipping;
    attempt_.reset();
    news_ = {};
    if (!plan_.empty()) return;
    whole_ = make_whole_ ? make_whole_(setup_)
                         : std::make_unique<LocalPod>(setup_, 0, setup_.run.chip_count);
    for (HostWrite& write : std::exchange(writes_, {})) {
      if (!Access(write.chip, write.core, write.address, write.bytes.data(), write.bytes.size(),
                  /*is_write=*/true)) {
        throw InputError(
            fmt::format("no memory holds {} bytes at {:#x}", write.bytes.size(), write.address));
      }
    }
  }

  std::vector<ConsoleWrite> ConsoleOfAllChips() const {
    const Fold fold(setup_.topology, plan_.axes);
    std::vector<ConsoleWrite> console;
    for (const ConsoleWrite& write : news_.console) {
      for (int chip = write.chip; chip < setup_.run.chip_count; ++chip) {
        if (fold.StandInFor(chip) != write.chip) continue;
        console.push_back(write);
        console.back().chip = chip;
      }
    }
    return console;
  }

  const PodSetup setup_;
  const PodMaker make_whole_;
  ShortcutPlan plan_;
  std::vector<std::string> obstacles_;
  std::vector<HostWrite> writes_;
  std::optional<AttemptProcess> attempt_;
  AttemptNews news_;
  std::unique_ptr<Pod> whole_;
};

}  // namespace

void TakeShortcuts(SystemOptions& options, bool serves_host) {
  const char* obstacle = nullptr;
  if (options.make_pod) obstacle = "the run is split over MPI ranks";
  if (serves_host) obstacle = "the host takes part in the run";
  if (options.jitter.max_cycles > 0) obstacle = "jitter makes every command differ";
  if (!options.faults.empty()) obstacle = "faults are injected";
  options.make_pod = [make_whole = options.make_pod, obstacle](const PodSetup& setup) {
    return std::make_unique<FastPod>(setup, make_whole, obstacle);
  };
}

}  // namespace tpuvp
