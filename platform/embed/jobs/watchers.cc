#include "platform/embed/jobs/watchers.h"

#include <utility>

#include "support/input_error.h"

namespace tpuvp {
namespace {

RecordingOptions RecordingOptionsOf(const DeviceOptions& given) {
  // To choose what a waveform shows is to ask for one.
  const bool chooses = !given.wave_signals.empty() || given.wave_chips || given.wave_cycles ||
                       given.wave_region || given.wavefront || given.wavefront_cells;
  const bool has_files = chooses || given.vcd || given.fst || given.gdb || given.log_commands ||
                         given.log_instructions || given.profile || given.coverage || given.html ||
                         given.critical_path || given.timeline;
  if (has_files && given.out.empty()) {
    throw InputError("DeviceOptions::out", "must name a folder for the files that are asked for");
  }
  return {{given.gdb, given.log_commands, given.log_instructions, given.profile, given.coverage,
           /*can_restart=*/false},
          {given.critical_path, given.timeline, given.html, given.timeline_chips},
          {given.vcd || (chooses && !given.fst), given.fst, given.wave_signals, given.wave_chips,
           given.wave_cycles, given.wave_region, given.wavefront, given.wavefront_cells}};
}

}  // namespace

SystemSettings SettingsOf(const DeviceOptions& options) {
  if (options.check_finite && options.timing_only) {
    throw InputError("DeviceOptions::check_finite", "needs the values that timing_only leaves out");
  }
  SystemSettings settings;
  settings.timing_only = options.timing_only;
  settings.check_finite = options.check_finite;
  settings.quantum_cycles = options.quantum_cycles;
  if (options.jitter) settings.jitter = Jitter::Seeded(*options.jitter);
  return settings;
}

Watchers::Watchers(const DeviceOptions& options, const ChipConfig& chip, RunContext& run)
    : run_(run), recording_(RecordingOptionsOf(options)), no_program_() {
  if (recording_.waves.vcd || recording_.waves.fst) probes_.emplace();
  if (options.checks) between_jobs_.emplace(chip, no_program_, run);
  Detach();
}

RunCheckFactory Watchers::CheckerFactory() {
  if (!between_jobs_) return {};
  return [this](const ChipConfig& chip, const ProgramImage& program, RunContext& run) {
    auto checker = std::make_unique<Checker>(chip, program, run);
    checker->SwapWrittenBytes(*between_jobs_);
    job_checker_ = checker.get();
    return checker;
  };
}

void Watchers::PassProbesTo(TraceScope scope) {
  if (probes_) probes_->PassTo(scope.sink());
}

void Watchers::Detach() {
  PassProbesTo({});
  if (job_checker_ != nullptr)
    std::exchange(job_checker_, nullptr)->SwapWrittenBytes(*between_jobs_);
  run_.observer = between_jobs_ ? static_cast<Observer*>(this) : nullptr;
}

}  // namespace tpuvp
