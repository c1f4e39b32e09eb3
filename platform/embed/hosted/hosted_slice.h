#pragma once

#include <tpuvp/device_options.h>

#include <memory>
#include <optional>
#include <string>
#include <systemc>
#include <vector>

#include "models/arch/chip/chip_config.h"
#include "models/arch/chip/topology.h"
#include "models/kernel/context.h"
#include "traces/probe.h"

namespace tpuvp {

class HostedChip;
class Job;
class Watchers;
struct ChipFault;
struct LoadedProgram;

// Chips that run one job after another, in a kernel that is someone else's.
//
// A job begins when a chip is started, and its cycles count from there. It ends at a failure, or
// once all chips have run and exited and nothing is on its way. A start that finds every chip at
// rest ends it too.
class HostedSlice {
 public:
  // Throws InputError.
  HostedSlice(const std::string& topology, DeviceOptions options);
  HostedSlice(const HostedSlice&) = delete;
  HostedSlice& operator=(const HostedSlice&) = delete;
  ~HostedSlice();

  const DeviceOptions& options() const { return options_; }
  const ChipConfig& config() const { return config_; }
  const Topology& topology() const { return topology_; }
  RunContext& run() { return run_; }
  TraceScope trace() const;

  // Returns the index. Throws std::logic_error unless that place is free.
  int Enrol(HostedChip& chip, int index);
  // Throws std::logic_error if a place is still free.
  void CheckComplete() const;
  void OnLoad() { program_.reset(); }
  // Returns whether the chip should hide its exit until the job has ended.
  bool OnExit();
  // In the next delta cycle, ends the job if it is over, and launches the chips that are due.
  void Review() { review_.notify(sc_core::SC_ZERO_TIME); }
  void EndJobIfOver();
  // Ends the job, if there is one, and fails all chips.
  void CutOff(const std::string& cause, int chip_at_fault = 0);
  // As Device::EndJob.
  void EndJobNow();
  std::string ExplainDeadlock();

  // From 1, or 0 between jobs.
  int job_number() const { return has_job_ ? jobs_ : 0; }
  // Counts the job's packets and credits that are in the user's links.
  void CountInFlight(int change);

 private:
  void OnReview();
  void Launch(HostedChip& chip);
  void BeginJob();
  void EndJob(const std::optional<ChipFault>& cut_off);
  void StopAll(const ChipFault& fault);
  bool AnyExecutes() const;
  bool AllHaveRun() const;
  bool ChipsHaveTraffic() const;
  bool IsAtRest() const;
  // The firmware of all chips, of which at least one has some.
  std::shared_ptr<const LoadedProgram> Program();

  const DeviceOptions options_;
  const ChipConfig config_;
  const Topology topology_;
  RunContext run_;
  const std::unique_ptr<Watchers> watchers_;
  std::vector<HostedChip*> chips_;
  std::shared_ptr<const LoadedProgram> program_;  // Null from a load until it is needed.
  sc_core::sc_event review_;

  // It outlasts its end for as long as a debugger looks at it.
  std::unique_ptr<Job> job_;
  bool has_job_ = false;
  int jobs_ = 0;
  // By chip: the hash of the firmware that the job takes it to have, and whether it was launched.
  std::vector<size_t> job_firmware_;
  std::vector<bool> has_run_;
  Cycle last_exit_ = 0;
  int64_t in_flight_ = 0;
};

}  // namespace tpuvp
