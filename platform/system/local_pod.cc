#include "platform/system/local_pod.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "models/arch/program/core_programs.h"
#include "platform/system/huge_heap.h"

namespace tpuvp {
namespace {

constexpr auto kSliceTime = std::chrono::milliseconds(25);
// Nothing comes to a lone chip from outside, so only its caller's polling bounds this.
constexpr Cycle kLoneWindowCycles = 1 << 16;
// A core keeps a trail of what it has done ahead, and a pod has thousands of cores.
constexpr Cycle kMostPodQuantumCycles = 1024;
constexpr size_t kMostChipsInCache = 256;
// About what a busy chip takes of the heap.
constexpr size_t kChipHeapBytes = 256 << 10;
constexpr Cycle kMaxSliceCycles = Cycle{1} << 22;

// SystemC turns what a process throws into a report of its own, E549, which keeps only the text.
void StartKernel(const sc_core::sc_time& duration) {
  try {
    sc_core::sc_start(duration, sc_core::SC_EXIT_ON_STARVATION);
  } catch (const sc_core::sc_report& report) {
    if (report.get_msg_type() != std::string_view(sc_core::SC_ID_SIMULATION_UNCAUGHT_EXCEPTION_)) {
      throw;
    }
    if (report.get_msg() == std::string_view(std::bad_alloc().what())) throw std::bad_alloc();
    throw std::runtime_error(report.get_msg());
  }
}

// SystemC takes time quadratic in the number of modules to destroy them, and nothing can be built
// in their place.
template <typename Module>
void Abandon(std::vector<std::unique_ptr<Module>>& modules) {
  for (std::unique_ptr<Module>& module : modules) static_cast<void>(module.release());
}

std::vector<int> SimulatedChips(int first_chip, int chip_count, const Fold& fold) {
  std::vector<int> chips;
  for (int chip = first_chip; chip < first_chip + chip_count; ++chip) {
    if (fold.StandInFor(chip) == chip) chips.push_back(chip);
  }
  return chips;
}

}  // namespace

LocalPod::LocalPod(const PodSetup& setup, int first_chip, int chip_count)
    : DirectPod(setup),
      chip_ids_(SimulatedChips(first_chip, chip_count, run_.fold)),
      chip_setup_{setup.chip, setup.topology, run_, {}, setup.settings.reverse_build_order},
      chips_(chip_ids_.size()) {
  const SystemSettings& settings = setup.settings;
  chip_setup_.scalar = {nullptr, settings.quantum_cycles, settings.CycleLimit(run_.clock),
                        setup.debug};
  if (run_.chip_count >= settings.run_ahead_from_chips) {
    chip_setup_.scalar.quantum_cycles = std::min(settings.quantum_cycles, kMostPodQuantumCycles);
  }
  chip_setup_.scalar.shortcuts = setup.shortcuts;
  for (int core = 1; core <= run_.chip_count * run_.cores_per_chip; ++core) {
    const ProgramImage& program = setup.program.On(core);
    chip_setup_.scalar.image_of_core.push_back(
        &images_.try_emplace(&program, program, setup.chip.scalar.memory_kib << 10).first->second);
  }
  chip_setup_.scalar.on_write = [this](const ScalarCore& core, int descriptor, std::string text) {
    output_.console.push_back(
        {core.now(), core.place().chip, core.place().core, descriptor, std::move(text)});
  };
  if (run_.timing_only) run_.steering = SteeringPlan(setup.program, run_.chip_count);
  run_.failures.on_report = [this] { Pause(); };
  if (setup.debug != nullptr) setup.debug->on_stop = [this] { Pause(); };
  const bool is_watched = setup.watcher || setup.debug || settings.check_finite;
  if (!is_watched && (run_.chip_count == 1 || run_.chip_count >= settings.run_ahead_from_chips)) {
    BuildAgendas();
  }
  BuildChips(setup.trace);
  Launch(setup.program);
}

LocalPod::~LocalPod() {
  Abandon(chips_);
  Abandon(cuts_);
  Abandon(agendas_);
}

void LocalPod::Pause() {
  // Other chips may have run further already, and all must come equally far.
  if (chips_.size() == 1 && !agendas_.empty()) {
    run_ahead_.limit = std::min(run_ahead_.limit, agendas_.front()->now());
  }
  if (sc_core::sc_get_status() == sc_core::SC_RUNNING) sc_core::sc_pause();
}

void LocalPod::BuildAgendas() {
  run_ahead_.outgrows_caches = chip_ids_.size() > kMostChipsInCache;
  if (run_ahead_.outgrows_caches) GrowHeapInHugePages(chip_ids_.size() * kChipHeapBytes);
  run_.agendas.resize(chip_ids_.back() + 1);
  for (const int chip : chip_ids_) {
    const std::string name = fmt::format("agenda{}", chip);
    agendas_.push_back(std::make_unique<Agenda>(name.c_str(), run_.clock, run_ahead_));
    run_.agendas[chip] = agendas_.back().get();
  }
}

void LocalPod::BuildChips(TraceScope trace) {
  chip_setup_.BuildEach(static_cast<int>(chips_.size()), [&](int place) {
    const int chip = chip_ids_[place];
    chips_[place] = std::make_unique<Chip>(fmt::format("chip{}", chip).c_str(), chip, chip_setup_,
                                           trace.Child("chip", chip));
  });
  std::vector<Router*> routers;
  for (const std::unique_ptr<Chip>& chip : chips_) {
    routers.push_back(&chip->router());
    Add(*chip);
    chip->host().on_signal = [this] {
      has_host_signals_ = true;
      if (heeds_host_) Pause();
    };
  }
  cuts_ = ConnectRouters(routers);
  hop_cycles_ = routers.front()->hop_cycles();
  run_ahead_.window_cycles = chips_.size() == 1 && cuts_.empty() ? kLoneWindowCycles : hop_cycles_;
}

void LocalPod::Launch(const ProgramImage& program) {
  // Sockets work only once elaboration has ended.
  sc_core::sc_start(sc_core::SC_ZERO_TIME);
  for (const std::unique_ptr<Chip>& chip : chips_) {
    for (const Segment* segment :
         HbmSegmentsOf(program, chip->host().place().chip, run_.cores_per_chip)) {
      chip->host().AccessMemory(0, segment->address, const_cast<uint8_t*>(segment->bytes.data()),
                                segment->bytes.size(), /*is_write=*/true);
    }
  }
  for (const std::unique_ptr<Chip>& chip : chips_) chip->host().Start(0);
}

PodOutput LocalPod::Advance(Cycle last_cycle, bool heeds_host) {
  heeds_host_ = heeds_host;
  // A host that answers signals could reach a chip in any cycle.
  run_ahead_.limit = heeds_host ? 0 : last_cycle;
  const PodState state = State();
  const Cycle slice_end = state.cycle_is_over ? state.next + slice_cycles_ - 1 : state.next;
  RunSlice(std::max(state.next, std::min(slice_end, last_cycle)));
  if (std::exchange(has_host_signals_, false)) EmptyMailboxes();
  return std::exchange(output_, {});
}

void LocalPod::RunSlice(Cycle last_cycle) {
  const auto start = std::chrono::steady_clock::now();
  // sc_start stops short of the processes that are due at its end.
  const uint64_t ticks = run_.clock.TicksAt(last_cycle) + 1 - sc_core::sc_time_stamp().value();
  StartKernel(sc_core::sc_time::from_value(ticks));
  const bool was_quick = std::chrono::steady_clock::now() - start < kSliceTime;
  slice_cycles_ =
      std::clamp<Cycle>(was_quick ? slice_cycles_ * 2 : slice_cycles_ / 2, 1, kMaxSliceCycles);
}

void LocalPod::EmptyMailboxes() {
  for (const std::unique_ptr<Chip>& chip : chips_) {
    std::deque<HostSignal>& mailbox = chip->host().mailbox();
    output_.signals.insert(output_.signals.end(), mailbox.begin(), mailbox.end());
    mailbox.clear();
  }
}

PodState LocalPod::State() {
  PodState state{now(), kNever, !sc_core::sc_pending_activity_at_current_time()};
  if (sc_core::sc_pending_activity()) {
    state.next = run_.clock.CycleAt(
        (sc_core::sc_time_stamp() + sc_core::sc_time_to_pending_activity()).value());
  }
  for (; first_running_core_ < cores_.size(); ++first_running_core_) {
    const ScalarCore& scalar = cores_[first_running_core_]->scalar();
    if (scalar.running()) {
      state.first_running = {scalar.place().chip, scalar.place().core, scalar.hart().registers.pc};
      break;
    }
    last_exit_ = std::max(last_exit_, scalar.exit_cycle().value_or(state.now));
  }
  state.last_exit = last_exit_;
  return state;
}

}  // namespace tpuvp
