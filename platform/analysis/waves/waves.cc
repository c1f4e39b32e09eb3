#include "platform/analysis/waves/waves.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "models/arch/numerics/approximate.h"
#include "platform/analysis/waves/first_view.h"
#include "support/input_error.h"
#include "traces/formats/fst_writer.h"
#include "traces/formats/vcd_writer.h"
#include "traces/viewers/gtkwave.h"
#include "traces/viewers/surfer.h"

namespace tpuvp {
namespace {

constexpr char kVcd[] = "wave.vcd";
constexpr char kFst[] = "wave.fst";
constexpr char kGtkwaveView[] = "wave.gtkw";
constexpr char kGtkwaveColours[] = "wave.colours";
constexpr char kSurferView[] = "wave.sucl";

// Shared among all cores, since the waveform holds what they do ahead of the kernel.
constexpr Cycle kTracedLeadCycles = 1 << 20;
// The first view of a wavefront is close enough for a cycle's value to be read.
constexpr Cycle kWavefrontViewCycles = 26;
constexpr Cycle kWavefrontLeadInCycles = 2;

enum class RunStatus : uint8_t { kRunning, kFinished, kFailed, kInterrupted };

}  // namespace

Waves::Waves(const WaveOptions& options, const ChipConfig& chip, int chip_count,
             const ProgramImage& program, std::filesystem::path out)
    : options_(options),
      chip_(chip),
      chip_count_(chip_count),
      out_(std::move(out)),
      selection_(options, chip, chip_count, program.manifest),
      waveform_(
          // A failed write names the waveform.
          out_ / fmt::format("{}.changes", options.fst ? kFst : kVcd),
          [this] { return *system_ ? (*system_)->now() : 0; },
          [this](std::string_view path) { return selection_.WantsSignal(path); }),
      labels_(program, selection_.Chips(), static_cast<int>(chip.core.count), waveform_.root()) {
  options.region ? waveform_.ShowOnlyIncluded() : waveform_.ShowOnly(selection_.cycles());
}

void Waves::Attach(SystemOptions& options, std::optional<System>& system) {
  system_ = &system;
  options.trace = waveform_.root();
  options.observers.push_back(this);
  labels_.Attach(options.observers);
  options.quantum_cycles =
      std::min(options.quantum_cycles, kTracedLeadCycles / (chip_count_ * chip_.core.count));

  const std::optional<WavefrontChoice>& choice = selection_.wavefront();
  if (!choice) return;
  if (options.timing_only) {
    throw InputError("--wavefront", "needs the values that a timing-only run does not have");
  }
  if (IsApproximate(chip_.mxu) || !chip_.mxu.rtl.empty()) {
    throw InputError("--wavefront", "shows only the exact model, not approximate units or RTL");
  }
  const auto read = [&system, &choice](int64_t address, uint8_t* to, int64_t bytes) {
    if (!system->Read(choice->chip, choice->core, address, to, bytes)) {
      throw std::logic_error("the MXU started a command that lies outside VMEM");
    }
  };
  wavefront_.emplace(*choice, chip_.mxu, waveform_, read, selection_.cycles().last,
                     options.jitter.max_cycles == 0);
}

void Waves::Finish(const Outcome& outcome, bool interrupted) {
  if (wavefront_) wavefront_->Finish(outcome.cycles);
  labels_.Finish(outcome.cycles);
  if (running_in_window_ > 0) waveform_.Include(outcome.cycles);
  const RunStatus unfailed = interrupted ? RunStatus::kInterrupted : RunStatus::kFinished;
  waveform_.root()
      .State("status", {"running", "finished", "failed", "interrupted"})
      .Set(outcome.cycles, outcome.failure ? RunStatus::kFailed : unfailed);
  shown_ = waveform_.Finish(outcome.cycles);
  if (!options_.region) window_has_begun_ = selection_.cycles().first <= outcome.cycles;

  if (options_.vcd) waveform_.Write(VcdWriter(out_ / kVcd), chip_.core.clock_mhz);
  if (options_.fst) waveform_.Write(FstWriter(out_ / kFst), chip_.core.clock_mhz);
  WriteViews();
}

void Waves::WriteViews() {
  CycleWindow cycles = shown_;
  if (wavefront_) {
    const Cycle begins = wavefront_->first_product_cycle();
    if (begins <= cycles.last && begins > cycles.first + kWavefrontLeadInCycles) {
      cycles.first = begins - kWavefrontLeadInCycles;
    }
    cycles.last = cycles.first + kWavefrontViewCycles;
  }
  WaveView view{PicosecondsAt(cycles.first, chip_.core.clock_mhz),
                PicosecondsAt(cycles.last, chip_.core.clock_mhz)};
  const std::vector<WaveSignal*> signals = waveform_.SortedSignals();
  if (wavefront_) ArrangeWavefront(signals, *selection_.wavefront(), view);
  ArrangeUnits(signals, !wavefront_, view);
  NameSemaphores(labels_.names(), static_cast<int>(chip_.core.count), view);
  WriteOutputFile(out_ / kGtkwaveView, GtkwaveSaveFile(view, {options_.fst ? kFst : kVcd,
                                                              kGtkwaveView, kGtkwaveColours}));
  WriteOutputFile(out_ / kGtkwaveColours, kGtkwaveColourFilter);
  WriteOutputFile(out_ / kSurferView, SurferCommands(view));
}

void Waves::AddNotices(std::vector<std::string>& notices) const {
  for (const std::string& pattern : selection_.PatternsThatMatchedNothing()) {
    notices.push_back(fmt::format("no signal matches --wave-signals '{}'", pattern));
  }
  if (!window_has_begun_) {
    notices.emplace_back("the run never came to the waveform's window, so it shows the last cycle");
  }
  if (!wavefront_) return;
  for (std::string& notice : wavefront_->Notices()) notices.push_back(std::move(notice));
}

std::vector<std::string> Waves::Files() const {
  std::vector<std::string> files;
  if (options_.vcd) files.emplace_back(kVcd);
  if (options_.fst) files.emplace_back(kFst);
  files.emplace_back(kGtkwaveView);
  return files;
}

std::vector<std::string> Waves::SideFiles() const { return {kGtkwaveColours, kSurferView}; }

void Waves::OnStart(const Entry& entry, Cycle cycle) {
  if (!entry.is_command()) return;
  if (IsOfTheWindow(entry)) {
    waveform_.Include(cycle);
    window_has_begun_ = true;
    ++running_in_window_;
  }
  if (!IsOfTheWavefront(entry)) return;
  wavefront_->OnStart(entry.command(), options_.region
                                           ? IsOfTheWindow(entry)
                                           : entry.command().end_cycle > selection_.cycles().first);
}

void Waves::OnEnd(const Entry& entry, Cycle cycle) {
  if (!entry.is_command()) return;
  if (IsOfTheWindow(entry)) {
    waveform_.Include(cycle);
    --running_in_window_;
  }
  if (IsOfTheWavefront(entry)) wavefront_->OnEnd(entry.command());
}

bool Waves::IsOfTheWindow(const Entry& entry) const {
  return selection_.regions().count(entry.region) != 0 &&
         selection_.WantsChip(static_cast<int>((entry.id.core - 1) / chip_.core.count));
}

bool Waves::IsOfTheWavefront(const Entry& entry) const {
  const std::optional<WavefrontChoice>& choice = selection_.wavefront();
  return choice && entry.Is(kMatmulCommand) && entry.id.queue == MxuQueue(choice->mxu) &&
         entry.id.core == PeerOf(choice->chip, choice->core, static_cast<int>(chip_.core.count));
}

}  // namespace tpuvp
