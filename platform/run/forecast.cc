#include "platform/run/forecast.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

namespace tpuvp {
namespace {

// Fewer make too coarse a measure.
constexpr size_t kFewestRegions = 8;
// A run that is over by then shows no progress, and so pays for no twin.
constexpr useconds_t kTwinDelayMicroseconds = 500'000;

bool ReportLength(const LoadedProgram& program, const SystemOptions& options, int pipe) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  usleep(kTwinDelayMicroseconds);
  SystemOptions timing = {{true, options.max_cycles, {}, options.jitter, options.faults}};
  System system(program.chip, program.topology, program.image, timing);
  system.Run();
  const Outcome outcome = system.outcome();
  // The twin has no arguments, so it fails if they steer the program.
  return !outcome.failure && write(pipe, &outcome.cycles, sizeof(Cycle)) == sizeof(Cycle);
}

}  // namespace

Forecast::Forecast(const LoadedProgram& program, SystemOptions& options)
    : all_regions_(program.image.manifest.regions.size()) {
  if (!options.timing_only && program.image.manifest.needs_values.empty()) {
    StartTwin(program, options);
  }
  // An observer would keep a pod's chips from running ahead.
  const bool is_pod = program.topology.chip_count() >= options.run_ahead_from_chips;
  if (all_regions_ >= kFewestRegions && !is_pod) options.observers.push_back(this);
}

Forecast::~Forecast() {
  if (twin_pipe_ >= 0) close(twin_pipe_);
  if (twin_ <= 0) return;
  kill(twin_, SIGKILL);
  waitpid(twin_, nullptr, 0);
}

void Forecast::StartTwin(const LoadedProgram& program, const SystemOptions& options) {
  int ends[2];
  if (pipe2(ends, O_NONBLOCK | O_CLOEXEC) != 0) return;
  twin_ = fork();
  if (twin_ == 0) {
    // The parent's files and destructors are not the twin's, however it ends.
    try {
      _exit(ReportLength(program, options, ends[1]) ? 0 : 1);
    } catch (const std::exception&) {
      _exit(1);
    }
  }
  close(ends[1]);
  twin_pipe_ = ends[0];
}

std::optional<double> Forecast::ShareDone(Cycle now) {
  Cycle cycles = 0;
  if (twin_pipe_ >= 0 && read(twin_pipe_, &cycles, sizeof cycles) == sizeof cycles) {
    all_cycles_ = cycles;
  }
  // Firmware that branches on its data can outlast its twin.
  if (now < all_cycles_) return 1.0 * now / all_cycles_;
  if (begun_regions_.empty() || begun_regions_.size() >= all_regions_) return std::nullopt;
  return (begun_regions_.size() - 1.0) / all_regions_;
}

void Forecast::OnStart(const Entry& entry, Cycle /*cycle*/) {
  if (!entry.is_command() || entry.region == last_region_) return;
  last_region_ = entry.region;
  begun_regions_.insert(entry.region);
}

}  // namespace tpuvp
