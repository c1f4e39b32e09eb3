#include "platform/analysis/waves/waves.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "models/arch/numerics/approximate.h"
#include "platform/analysis/waves/first_view.h"
#include "platform/analysis/waves/fst_converter.h"
#include "support/input_error.h"
#include "traces/vcd_writer.h"

namespace tpuvp {
namespace {

constexpr char kVcd[] = "wave.vcd";
constexpr char kFst[] = "wave.fst";
constexpr char kLayout[] = "wave.gtkw";

// Shared among all cores, since the waveform holds what they do ahead of the kernel.
constexpr Cycle kTracedLeadCycles = 1 << 20;
// The first view of a wavefront is close enough for a cycle's value to be read.
constexpr Cycle kWavefrontViewCycles = 26;
constexpr Cycle kWavefrontLeadInCycles = 2;

enum class RunStatus : uint8_t { kRunning, kFinished, kFailed, kInterrupted };

}  // namespace

Waves::Waves(const WaveOptions& options, const ChipConfig& chip, int chip_count,
             const Manifest& manifest, std::filesystem::path out)
    : options_(options),
      chip_(chip),
      chip_count_(chip_count),
      out_(std::move(out)),
      selection_(options, chip, chip_count, manifest),
      waveform_(
          std::make_unique<VcdWriter>(out_ / kVcd, chip.core.clock_mhz),
          [this] { return SettledBefore(); },
          [this](std::string_view path) { return selection_.WantsSignal(path); }) {
  if (options.fst) RequireFstConverter();
  for (const RegionDeclaration& region : manifest.regions) region_names_[region.id] = region.name;
  options.region ? waveform_.ShowOnlyIncluded() : waveform_.ShowOnly(selection_.cycles());
}

void Waves::Attach(SystemOptions& options, std::optional<System>& system) {
  system_ = &system;
  options.trace = waveform_.root();
  options.observers.push_back(this);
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
  if (running_in_window_ > 0) waveform_.Include(outcome.cycles);
  const RunStatus unfailed = interrupted ? RunStatus::kInterrupted : RunStatus::kFinished;
  waveform_.root()
      .State("status", {"running", "finished", "failed", "interrupted"})
      .Set(outcome.cycles, outcome.failure ? RunStatus::kFailed : unfailed);
  shown_ = waveform_.Finish(outcome.cycles);
  if (!options_.region) window_has_begun_ = selection_.cycles().first <= outcome.cycles;

  if (options_.fst) ConvertToFst(out_ / kVcd, out_ / kFst);
  if (!options_.vcd) std::filesystem::remove(out_ / kVcd);
  WriteLayout();
}

void Waves::WriteLayout() {
  CycleWindow view = shown_;
  if (wavefront_) {
    const Cycle begins = wavefront_->first_product_cycle();
    if (begins <= view.last && begins > view.first + kWavefrontLeadInCycles) {
      view.first = begins - kWavefrontLeadInCycles;
    }
    view.last = view.first + kWavefrontViewCycles;
  }
  GtkwaveLayout layout(options_.fst ? kFst : kVcd, kLayout,
                       PicosecondsAt(view.first, chip_.core.clock_mhz),
                       PicosecondsAt(view.last, chip_.core.clock_mhz));
  const std::vector<WaveSignal*> signals = waveform_.SortedSignals();
  if (wavefront_) ArrangeWavefront(signals, *selection_.wavefront(), layout);
  ArrangeUnits(signals, !wavefront_, layout);
  WriteOutputFile(out_ / kLayout, layout.text());
}

void Waves::AddNotices(std::vector<std::string>& notices) const {
  for (const std::string& pattern : selection_.PatternsThatMatchedNothing()) {
    notices.push_back(fmt::format("no signal matches --wave-signals '{}'", pattern));
  }
  if (!window_has_begun_) {
    notices.emplace_back("the run never came to the waveform's window, so it shows the last cycle");
  }
  if (waveform_.late_changes() > 0) {
    notices.push_back(fmt::format("the waveform shows {} changes late", waveform_.late_changes()));
  }
  if (!wavefront_) return;
  for (std::string& notice : wavefront_->Notices()) notices.push_back(std::move(notice));
}

std::vector<std::string> Waves::Files() const {
  std::vector<std::string> files;
  if (options_.vcd) files.emplace_back(kVcd);
  if (options_.fst) files.emplace_back(kFst);
  files.emplace_back(kLayout);
  return files;
}

void Waves::OnStart(const Entry& entry, Cycle cycle) {
  if (entry.kind == EntryKind::kSignal || !selection_.WantsChip(ChipOf(entry.id.core))) return;
  QueueProbes& probes = ProbesOf(entry.id.core, entry.id.queue);
  if (entry.kind == EntryKind::kWait) {
    if (probes.wait) probes.wait.Set(cycle, Describe(entry));
    probes.stall_cause = {};
    return;
  }
  if (std::exchange(probes.region_id, entry.region) != entry.region) {
    const auto name = region_names_.find(entry.region);
    probes.region.Set(cycle, name == region_names_.end() ? "" : name->second);
  }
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
  if (!selection_.WantsChip(ChipOf(entry.id.core))) return;
  if (entry.kind == EntryKind::kWait) ProbesOf(entry.id.core, entry.id.queue).wait.Set(cycle, "");
  if (!entry.is_command()) return;
  if (IsOfTheWindow(entry)) {
    waveform_.Include(cycle);
    --running_in_window_;
  }
  if (IsOfTheWavefront(entry)) wavefront_->OnEnd(entry.command());
}

void Waves::OnExit(Peer core, uint64_t /*pc*/, Cycle /*cycle*/) {
  ProbesOf(core, kScalarQueue).stall_cause = "draining";
}

void Waves::OnCoreStalled(Peer core, Cycle cycle) {
  const QueueProbes& probes = ProbesOf(core, kScalarQueue);
  if (!probes.stall_cause.empty()) probes.wait.Set(cycle, probes.stall_cause);
}

void Waves::OnCoreResumed(Peer core, StallReason /*reason*/, Cycle cycle) {
  QueueProbes& probes = ProbesOf(core, kScalarQueue);
  if (!std::exchange(probes.stall_cause, kQueueFull).empty()) probes.wait.Set(cycle, "");
}

Cycle Waves::SettledBefore() const {
  if (!*system_) return 0;
  const Cycle now = (*system_)->now();
  return wavefront_ ? wavefront_->SettledBefore(now) : now;
}

int Waves::ChipOf(Peer core) const { return static_cast<int>((core - 1) / chip_.core.count); }

Waves::QueueProbes& Waves::ProbesOf(Peer core, QueueId queue) {
  const auto [place, is_new] = queues_.try_emplace(uint64_t{core} * kQueueIdLimit + queue);
  if (is_new) {
    const TraceScope scope = waveform_.root()
                                 .Child("chip", ChipOf(core))
                                 .Child("core", (core - 1) % chip_.core.count)
                                 .Child(QueueName(queue));
    place->second.wait = scope.Text("wait");
    const bool has_regions = queue != kScalarQueue && !region_names_.empty();
    if (has_regions) place->second.region = scope.Text("region");
  }
  return place->second;
}

bool Waves::IsOfTheWindow(const Entry& entry) const {
  return selection_.regions().count(entry.region) != 0;
}

bool Waves::IsOfTheWavefront(const Entry& entry) const {
  const std::optional<WavefrontChoice>& choice = selection_.wavefront();
  return choice && entry.Is(kMatmulCommand) && entry.id.queue == MxuQueue(choice->mxu) &&
         entry.id.core == PeerOf(choice->chip, choice->core, static_cast<int>(chip_.core.count));
}

}  // namespace tpuvp
