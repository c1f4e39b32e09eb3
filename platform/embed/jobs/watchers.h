#pragma once

#include <tpuvp/device_options.h>

#include <optional>

#include "platform/analysis/checks/checker.h"
#include "platform/embed/jobs/probe_relay.h"
#include "platform/run/recording/recording_options.h"
#include "platform/system/system.h"

namespace tpuvp {

SystemSettings SettingsOf(const DeviceOptions& options);

// What the watchers of a slice's jobs keep from one job to the next.
class Watchers final : private Observer {
 public:
  // All must outlive this. Throws InputError if the options contradict each other.
  Watchers(const DeviceOptions& options, const ChipConfig& chip, RunContext& run);

  const RecordingOptions& recording() const { return recording_; }
  // What the chips are built with.
  TraceScope trace() { return probes_ ? probes_->root() : TraceScope(); }

  // Empty without checks. Its checker knows what earlier jobs and the host have written.
  RunCheckFactory CheckerFactory();
  void PassProbesTo(TraceScope scope);
  // When a job has ended, while its System still exists.
  void Detach();

 private:
  void OnHostWrite(Peer core, uint64_t address, uint64_t bytes) override {
    between_jobs_->OnHostWrite(core, address, bytes);
  }

  RunContext& run_;
  const RecordingOptions recording_;
  std::optional<ProbeRelay> probes_;
  const ProgramImage no_program_;
  std::optional<Checker> between_jobs_;
  Checker* job_checker_ = nullptr;
};

}  // namespace tpuvp
