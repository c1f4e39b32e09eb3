#include "platform/system/system.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <tuple>
#include <utility>

#include "models/arch/chip/topology.h"
#include "models/arch/program/program_fit.h"
#include "models/memory/hbm_flips.h"
#include "platform/system/failure_message.h"
#include "platform/system/local_pod.h"

namespace tpuvp {
namespace {

using HostClock = std::chrono::steady_clock;
constexpr auto kPollInterval = std::chrono::milliseconds(50);

template <typename Event>
void SortByCycleChipAndCore(std::vector<Event>& events) {
  std::stable_sort(events.begin(), events.end(), [](const Event& a, const Event& b) {
    return std::tie(a.cycle, a.chip, a.core) < std::tie(b.cycle, b.chip, b.core);
  });
}

// A copy that meets an uncorrectable word fails the run itself. The host reads after the end.
void FailIfTheHostReadBadWords(const FaultPlan& plan, Outcome& outcome) {
  for (const auto& [key, tally] : outcome.faults) {
    if (outcome.failure || key.second != FaultEffect::kUncorrectable) continue;
    const PlannedFault& flip = plan[key.first];
    const std::string cause = UncorrectableText(flip.address);
    outcome.failure = Failure{FailureKind::kFault, outcome.cycles, flip.chip, 0, "host", 0, cause};
    outcome.failure_message =
        fmt::format("chip {}, as the host read its results: {}", flip.chip, cause);
  }
}

}  // namespace

class System::Impl {
 public:
  Impl(ChipConfig config, const Topology& topology, const ProgramImage& program,
       SystemOptions options);

  Pod& pod() const { return *pod_; }
  RunState Run(const RunLimits& limits);
  Outcome outcome() const;
  std::vector<HostSignal> TakeHostSignals();

 private:
  Cycle LastCycle(const PodState& state) const;
  void FlushConsole(Cycle last_cycle);
  void Conclude(const PodState& state);
  Failure WhyUnfinished(const PodState& state);

  const ChipConfig config_;
  const Topology topology_;
  const ProgramImage& program_;
  const SystemOptions options_;
  std::optional<RunContext> own_context_;
  RunContext& run_;
  std::unique_ptr<RunCheck> checker_;
  ObserverList watchers_;
  std::unique_ptr<Pod> pod_;
  PodOutput output_;
  bool finished_ = false;
};

System::Impl::Impl(ChipConfig config, const Topology& topology, const ProgramImage& program,
                   SystemOptions options)
    : config_(std::move(config)),
      topology_(topology),
      program_(program),
      options_(std::move(options)),
      run_(options_.context != nullptr
               ? *options_.context
               : own_context_.emplace(ContextFor(config_, topology, options_))) {
  CheckSegmentsFit(program, config_);
  if (options_.make_checker) {
    checker_ = options_.make_checker(config_, program_, run_);
    watchers_.Add(checker_.get());
  }
  for (Observer* observer : options_.observers) watchers_.Add(observer);
  const PodSetup setup{config_,        topology_,     program_,
                       options_,       run_,          watchers_.Combined(),
                       options_.trace, options_.debug};
  pod_ = options_.make_pod ? options_.make_pod(setup)
                           : std::make_unique<LocalPod>(setup, 0, run_.chip_count);
}

RunState System::Impl::Run(const RunLimits& limits) {
  HostClock::time_point polled = HostClock::now();
  while (!finished_) {
    if (options_.debug != nullptr && !options_.debug->stops.empty()) return RunState::kDebugStop;
    const PodState state = pod_->State();
    const Cycle last = LastCycle(state);
    if (state.cycle_is_over) {
      FlushConsole(state.now);
      if (limits.pause_on_host_signal && !output_.signals.empty()) return RunState::kHostSignal;
      if (state.next > last) {
        Conclude(state);
        break;
      }
    }
    if (state.next > limits.until) return RunState::kPaused;
    output_.Append(pod_->Advance(std::min(last, limits.until), limits.pause_on_host_signal));

    if (limits.poll && HostClock::now() - polled >= kPollInterval) {
      if (!limits.poll(pod_->now())) return RunState::kPaused;
      polled = HostClock::now();
    }
  }
  return RunState::kFinished;
}

Cycle System::Impl::LastCycle(const PodState& state) const {
  if (const std::optional<Failure>& failure = run_.failures.first()) return failure->cycle;
  // What is on its way when the last core exits still arrives.
  return state.first_running ? options_.CycleLimit(run_.clock) : run_.clock.last_cycle();
}

// Chips that ran ahead may have written later text.
void System::Impl::FlushConsole(Cycle last_cycle) {
  std::vector<ConsoleWrite>& console = output_.console;
  SortByCycleChipAndCore(console);
  const auto end = std::find_if(console.begin(), console.end(), [=](const ConsoleWrite& write) {
    return write.cycle > last_cycle;
  });
  if (options_.console) std::for_each(console.begin(), end, options_.console);
  console.erase(console.begin(), end);
}

void System::Impl::Conclude(const PodState& state) {
  finished_ = true;
  FlushConsole(LastCycle(state));
  if (state.first_running && !run_.failures.first()) run_.failures.Report(WhyUnfinished(state));
  if (checker_) checker_->Finish(state.now);
}

Failure System::Impl::WhyUnfinished(const PodState& state) {
  const Cycle limit = options_.CycleLimit(run_.clock);
  if (state.next == kNever && state.now < limit) {
    return ExplainDeadlock(pod_->FindWaits(), run_, program_, state.now);
  }
  const auto [chip, core, pc] = state.first_running.value();
  return {FailureKind::kCycleLimit,
          limit,
          chip,
          core,
          "scalar",
          pc,
          fmt::format("still running at the limit of {} cycles", limit)};
}

Outcome System::Impl::outcome() const {
  const PodState state = pod_->State();
  const std::optional<Failure>& failure = run_.failures.first();
  const Cycle end = state.first_running ? state.now : state.last_exit;
  Outcome outcome = pod_->OutcomeAt(failure ? std::max(end, failure->cycle) : end);
  outcome.power.WidenToReach(outcome.cycles);
  outcome.failure = failure;
  if (failure) {
    const Peer core = PeerOf(failure->chip, failure->core, run_.cores_per_chip);
    outcome.failure_message = FailureMessage(*failure, program_.On(core));
  }
  FailIfTheHostReadBadWords(options_.faults, outcome);
  return outcome;
}

std::vector<HostSignal> System::Impl::TakeHostSignals() {
  SortByCycleChipAndCore(output_.signals);
  return std::exchange(output_.signals, {});
}

System::System(const ChipConfig& chip, const Topology& topology, const ProgramImage& program,
               SystemOptions options)
    : impl_(std::make_unique<Impl>(chip, topology, program, std::move(options))) {}

System::~System() = default;

bool System::Write(int chip, int core, uint64_t address, const void* data, uint64_t bytes) {
  auto* source = static_cast<uint8_t*>(const_cast<void*>(data));
  return impl_->pod().Access(chip, core, address, source, bytes, /*is_write=*/true);
}

bool System::Read(int chip, int core, uint64_t address, void* data, uint64_t bytes) {
  return impl_->pod().Access(chip, core, address, static_cast<uint8_t*>(data), bytes,
                             /*is_write=*/false);
}

RunState System::Run(const RunLimits& limits) { return impl_->Run(limits); }

Cycle System::now() const { return impl_->pod().now(); }

Outcome System::outcome() const { return impl_->outcome(); }

void System::RingDoorbell(Cycle cycle, int chip, int core, SemaphoreId semaphore, uint32_t count) {
  impl_->pod().RingDoorbell({std::max(cycle, now() + 1), chip, core, semaphore, count});
}

void System::Transfer(const HostTransfer& transfer) { impl_->pod().Transfer(transfer); }

std::vector<HostSignal> System::TakeHostSignals() { return impl_->TakeHostSignals(); }

ScalarRegisters& System::RegistersOf(int chip, int core) {
  return impl_->pod().CoreAt(chip, core).scalar().hart().registers;
}

std::optional<uint64_t> System::ReadCsr(int chip, int core, uint32_t number) const {
  return impl_->pod().CoreAt(chip, core).scalar().ReadCsr(number);
}

bool System::WriteCsr(int chip, int core, uint32_t number, uint64_t value) {
  return impl_->pod().CoreAt(chip, core).scalar().WriteCsr(number, value);
}

uint64_t System::InstructionsOf(int chip, int core) const {
  return impl_->pod().CoreAt(chip, core).scalar().hart().instructions;
}

bool System::HasExited(int chip, int core) const {
  return impl_->pod().CoreAt(chip, core).scalar().exit_cycle().has_value();
}

std::vector<const Entry*> System::EntriesOf(int chip, int core, QueueId queue) const {
  const Core& owner = impl_->pod().CoreAt(chip, core);
  if (const QueueUnit* unit = owner.UnitOf(queue)) return unit->EntriesOf(queue);
  const Entry* wait = owner.scalar().blocking_wait();
  if (queue != kScalarQueue || wait == nullptr) return {};
  return {wait};
}

std::map<SemaphoreId, uint64_t> System::SemaphoresOf(int chip, int core) const {
  return impl_->pod().CoreAt(chip, core).sync().Values();
}

}  // namespace tpuvp
