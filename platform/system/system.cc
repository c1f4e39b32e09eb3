#include "platform/system/system.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <tuple>
#include <utility>

#include "models/arch/input_error.h"
#include "models/arch/topology.h"
#include "models/ici/router.h"
#include "platform/checks/checker.h"
#include "platform/checks/finite_check.h"
#include "platform/system/chip.h"
#include "platform/system/communication_meter.h"
#include "platform/system/failure_message.h"
#include "platform/system/observer_list.h"
#include "platform/system/wait_graph.h"

namespace tpuvp {
namespace {

using HostClock = std::chrono::steady_clock;
constexpr auto kPollInterval = std::chrono::milliseconds(50);
constexpr Cycle kMaxSliceCycles = Cycle{1} << 22;

const ProgramImage& CheckedFit(const ProgramImage& program, const ChipConfig& chip) {
  for (const Segment& segment : program.segments) {
    const bool is_scalar = SpaceOf(segment.address) == MemorySpace::kScalar;
    const uint64_t size = is_scalar ? chip.scalar.memory_kib << 10 : chip.hbm.size_mib << 20;
    const uint64_t offset = segment.address - (is_scalar ? 0 : kHbmBase);
    if (offset <= size && segment.size_bytes <= size - offset) continue;
    const uint64_t needed = offset + segment.size_bytes;
    throw InputError(fmt::format(
        "the program is too large: it needs {} bytes of {}, and {} has {}; use --set {}={}", needed,
        is_scalar ? "scalar memory" : "HBM", chip.name, size,
        is_scalar ? "scalar.memory_kib" : "hbm.size_mib",
        // Scalar memory also has to hold a stack.
        is_scalar ? ((needed >> 20) + 2) << 10 : (needed >> 20) + 1));
  }
  return program;
}

template <typename Event>
void SortByCycleChipAndCore(std::vector<Event>& events) {
  std::stable_sort(events.begin(), events.end(), [](const Event& a, const Event& b) {
    return std::tie(a.cycle, a.chip, a.core) < std::tie(b.cycle, b.chip, b.core);
  });
}

void PauseKernel() {
  if (sc_core::sc_get_status() == sc_core::SC_RUNNING) sc_core::sc_pause();
}

}  // namespace

class System::Impl {
 public:
  Impl(const ChipConfig& config, const Topology& topology, const ProgramImage& program,
       SystemOptions options);
  ~Impl();

  RunState Run(const RunLimits& limits);
  Outcome outcome() const;
  Cycle now() const { return run_.clock.Now(); }
  std::vector<HostSignal> TakeHostSignals();

  HostPort& HostOf(int chip) const { return chips_.at(chip)->host(); }
  Core& CoreAt(int chip, int core) const { return *chips_.at(chip)->cores().at(core); }

 private:
  void Build();
  void BuildAgendas();
  void LoadHbm();
  Cycle LastCycle() const;
  void RunSlice(Cycle last_cycle);
  void FlushConsole(Cycle last_cycle);
  void Conclude();
  void ExplainWhyUnfinished(const ScalarCore& scalar);
  const Core* FirstRunningCore() const;

  const ChipConfig config_;
  const Topology topology_;
  const ProgramImage& program_;
  const SystemOptions options_;
  RunContext run_;
  ScalarImage image_;
  ChipSetup setup_;
  std::optional<Checker> checker_;
  FiniteCheck finite_check_{run_};
  CommunicationMeter communication_{program_.manifest, run_};
  ObserverList observers_;
  RunAhead run_ahead_;
  std::vector<std::unique_ptr<Agenda>> agendas_;
  std::vector<std::unique_ptr<Chip>> chips_;
  std::vector<const Core*> cores_;

  std::vector<ConsoleWrite> console_;
  bool has_host_signals_ = false;
  bool pause_on_host_signal_ = false;
  bool finished_ = false;
  // The kernel runs in slices, so that the caller can be polled between them.
  Cycle slice_cycles_ = 1;
};

System::Impl::Impl(const ChipConfig& config, const Topology& topology, const ProgramImage& program,
                   SystemOptions options)
    : config_(config),
      topology_(topology),
      program_(CheckedFit(program, config)),
      options_(std::move(options)),
      run_(config.core.clock_mhz),
      image_(program, config.scalar.memory_kib << 10),
      setup_{config_, topology_, run_, {}, options_.reverse_build_order} {
  run_.chip_count = topology.chip_count();
  run_.cores_per_chip = static_cast<int>(config.core.count);
  run_.queue_depth = static_cast<int>(config.core.queue_depth);
  run_.timing_only = options_.timing_only;
  run_.power = PowerMeter(EnergyPrices(config));
  run_.jitter = options_.jitter;
  run_.failures.on_report = PauseKernel;
  if (options_.checks.ordering) observers_.Add(&checker_.emplace(config_, program_, run_));
  if (options_.checks.finite) observers_.Add(&finite_check_);
  if (!communication_.collectives().empty()) observers_.Add(&communication_);
  for (Observer* observer : options_.observers) observers_.Add(observer);
  run_.observer = observers_.Combined();
  if (options_.debug != nullptr) options_.debug->on_stop = PauseKernel;

  setup_.scalar = {&image_, options_.quantum_cycles,
                   std::min(options_.max_cycles, run_.clock.last_cycle() - 1), options_.debug};
  setup_.scalar.on_write = [this](const ScalarCore& core, int descriptor, std::string text) {
    console_.push_back(
        {core.now(), core.place().chip, core.place().core, descriptor, std::move(text)});
  };

  Build();
  // Sockets work only once elaboration has ended.
  sc_core::sc_start(sc_core::SC_ZERO_TIME);
  LoadHbm();
  for (const std::unique_ptr<Chip>& chip : chips_) chip->host().Start(0);
}

System::Impl::~Impl() {
  // SystemC takes time quadratic in the number of modules to destroy them, and nothing can be built
  // in their place.
  for (std::unique_ptr<Chip>& chip : chips_) static_cast<void>(chip.release());
  for (std::unique_ptr<Agenda>& agenda : agendas_) static_cast<void>(agenda.release());
}

void System::Impl::BuildAgendas() {
  const bool is_watched = options_.checks.ordering || options_.checks.finite ||
                          !options_.observers.empty() || options_.debug != nullptr;
  if (is_watched || run_.chip_count < options_.run_ahead_from_chips) return;
  for (int chip = 0; chip < run_.chip_count; ++chip) {
    agendas_.push_back(
        std::make_unique<Agenda>(fmt::format("agenda{}", chip).c_str(), run_.clock, run_ahead_));
    run_.agendas.push_back(agendas_.back().get());
  }
}

void System::Impl::Build() {
  BuildAgendas();
  chips_.resize(run_.chip_count);
  setup_.BuildEach(run_.chip_count, [this](int index) {
    chips_[index] = std::make_unique<Chip>(fmt::format("chip{}", index).c_str(), index, setup_,
                                           options_.trace.Child("chip", index));
  });
  std::vector<Router*> routers;
  for (const std::unique_ptr<Chip>& chip : chips_) {
    routers.push_back(&chip->router());
    for (const std::unique_ptr<Core>& core : chip->cores()) cores_.push_back(core.get());
    chip->host().on_signal = [this] {
      has_host_signals_ = true;
      if (pause_on_host_signal_) PauseKernel();
    };
  }
  ConnectRouters(routers);
  run_ahead_.window_cycles = routers[0]->hop_cycles();
}

void System::Impl::LoadHbm() {
  for (const Segment& segment : program_.segments) {
    if (SpaceOf(segment.address) != MemorySpace::kHbm) continue;
    for (const std::unique_ptr<Chip>& chip : chips_) {
      chip->host().AccessMemory(0, segment.address, const_cast<uint8_t*>(segment.bytes.data()),
                                segment.bytes.size(), true);
    }
  }
}

RunState System::Impl::Run(const RunLimits& limits) {
  pause_on_host_signal_ = limits.pause_on_host_signal;
  // A host that answers signals could reach a chip in any cycle.
  run_ahead_.limit = pause_on_host_signal_ ? 0 : std::min(limits.until, setup_.scalar.max_cycles);
  HostClock::time_point polled = HostClock::now();
  while (!finished_) {
    // A pause can come between the deltas of a cycle.
    const bool cycle_is_over = !sc_core::sc_pending_activity_at_current_time();
    if (options_.debug != nullptr && !options_.debug->stops.empty()) return RunState::kDebugStop;
    if (cycle_is_over) FlushConsole(now());
    if (cycle_is_over && pause_on_host_signal_ && has_host_signals_) return RunState::kHostSignal;

    const Cycle next = run_.clock.CycleAt(
        (sc_core::sc_time_stamp() + sc_core::sc_time_to_pending_activity()).value());
    const Cycle last = LastCycle();
    if (cycle_is_over && next > last) {
      Conclude();
      break;
    }
    if (next > limits.until) return RunState::kPaused;
    const Cycle slice_end = cycle_is_over ? next + slice_cycles_ - 1 : next;
    RunSlice(std::max(next, std::min({slice_end, last, limits.until})));

    if (limits.poll && HostClock::now() - polled >= kPollInterval) {
      if (!limits.poll(now())) return RunState::kPaused;
      polled = HostClock::now();
    }
  }
  return RunState::kFinished;
}

Cycle System::Impl::LastCycle() const {
  if (const std::optional<Failure>& failure = run_.failures.first()) return failure->cycle;
  // What is on its way when the last core exits still arrives.
  return FirstRunningCore() ? setup_.scalar.max_cycles : run_.clock.last_cycle();
}

void System::Impl::RunSlice(Cycle last_cycle) {
  const HostClock::time_point start = HostClock::now();
  // sc_start stops short of the processes that are due at its end.
  const uint64_t ticks = run_.clock.TicksAt(last_cycle) + 1 - sc_core::sc_time_stamp().value();
  sc_core::sc_start(sc_core::sc_time::from_value(ticks), sc_core::SC_EXIT_ON_STARVATION);
  const bool was_quick = HostClock::now() - start < kPollInterval / 2;
  slice_cycles_ =
      std::clamp<Cycle>(was_quick ? slice_cycles_ * 2 : slice_cycles_ / 2, 1, kMaxSliceCycles);
}

// Chips that ran ahead may have written later text.
void System::Impl::FlushConsole(Cycle last_cycle) {
  SortByCycleChipAndCore(console_);
  const auto end = std::find_if(console_.begin(), console_.end(), [=](const ConsoleWrite& write) {
    return write.cycle > last_cycle;
  });
  if (options_.console) std::for_each(console_.begin(), end, options_.console);
  console_.erase(console_.begin(), end);
}

const Core* System::Impl::FirstRunningCore() const {
  const auto core = std::find_if(cores_.begin(), cores_.end(),
                                 [](const Core* each) { return each->scalar().running(); });
  return core == cores_.end() ? nullptr : *core;
}

void System::Impl::Conclude() {
  finished_ = true;
  FlushConsole(LastCycle());
  const Core* running = FirstRunningCore();
  if (running != nullptr && !run_.failures.first()) ExplainWhyUnfinished(running->scalar());
  if (checker_) checker_->Finish(now());
}

void System::Impl::ExplainWhyUnfinished(const ScalarCore& scalar) {
  const Cycle limit = setup_.scalar.max_cycles;
  if (sc_core::sc_pending_activity() || now() >= limit) {
    run_.failures.Report({FailureKind::kCycleLimit, limit, scalar.place().chip, scalar.place().core,
                          "scalar", scalar.hart().registers.pc,
                          fmt::format("still running at the limit of {} cycles", limit)});
  } else {
    run_.failures.Report(ExplainDeadlock(cores_, run_, program_, now()));
  }
}

Outcome System::Impl::outcome() const {
  Outcome outcome;
  outcome.failure = run_.failures.first();
  for (const Core* core : cores_) {
    outcome.cycles = std::max(outcome.cycles, core->scalar().exit_cycle().value_or(now()));
  }
  if (const std::optional<Failure>& failure = outcome.failure) {
    outcome.cycles = std::max(outcome.cycles, failure->cycle);
    outcome.failure_message = FailureMessage(*failure, program_);
  }
  for (const std::unique_ptr<Chip>& chip : chips_) {
    outcome.chips.push_back(chip->OutcomeAt(outcome.cycles));
    outcome.scalar_read_zeros = outcome.scalar_read_zeros || chip->ScalarReadZeros();
  }
  outcome.regions = run_.regions;
  outcome.collectives = communication_.collectives();
  outcome.power = run_.power;
  return outcome;
}

std::vector<HostSignal> System::Impl::TakeHostSignals() {
  std::vector<HostSignal> signals;
  for (const std::unique_ptr<Chip>& chip : chips_) {
    std::deque<HostSignal>& mailbox = chip->host().mailbox();
    signals.insert(signals.end(), mailbox.begin(), mailbox.end());
    mailbox.clear();
  }
  has_host_signals_ = false;
  SortByCycleChipAndCore(signals);
  return signals;
}

System::System(const ChipConfig& chip, const Topology& topology, const ProgramImage& program,
               SystemOptions options)
    : impl_(std::make_unique<Impl>(chip, topology, program, std::move(options))) {}

System::~System() = default;

bool System::Write(int chip, int core, uint64_t address, const void* data, uint64_t bytes) {
  auto* source = static_cast<uint8_t*>(const_cast<void*>(data));
  return impl_->HostOf(chip).AccessMemory(core, address, source, bytes, true);
}

bool System::Read(int chip, int core, uint64_t address, void* data, uint64_t bytes) {
  return impl_->HostOf(chip).AccessMemory(core, address, static_cast<uint8_t*>(data), bytes, false);
}

RunState System::Run(const RunLimits& limits) { return impl_->Run(limits); }

Cycle System::now() const { return impl_->now(); }

Outcome System::outcome() const { return impl_->outcome(); }

void System::RingDoorbell(Cycle cycle, int chip, int core, SemaphoreId semaphore, uint32_t count) {
  impl_->HostOf(chip).RingDoorbell(std::max(cycle, now() + 1), core, semaphore, count);
}

std::vector<HostSignal> System::TakeHostSignals() { return impl_->TakeHostSignals(); }

ScalarRegisters& System::RegistersOf(int chip, int core) {
  return impl_->CoreAt(chip, core).scalar().hart().registers;
}

uint64_t System::InstructionsOf(int chip, int core) const {
  return impl_->CoreAt(chip, core).scalar().hart().instructions;
}

bool System::HasExited(int chip, int core) const {
  return impl_->CoreAt(chip, core).scalar().exit_cycle().has_value();
}

std::vector<const Entry*> System::EntriesOf(int chip, int core, QueueId queue) const {
  const Core& owner = impl_->CoreAt(chip, core);
  if (const QueueUnit* unit = owner.UnitOf(queue)) return unit->EntriesOf(queue);
  const Entry* wait = owner.scalar().blocking_wait();
  if (queue != kScalarQueue || wait == nullptr) return {};
  return {wait};
}

std::map<SemaphoreId, uint64_t> System::SemaphoresOf(int chip, int core) const {
  return impl_->CoreAt(chip, core).sync().Values();
}

}  // namespace tpuvp
