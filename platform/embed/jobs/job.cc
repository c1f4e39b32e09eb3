#include "platform/embed/jobs/job.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/json/value.hpp>
#include <utility>

#include "platform/analysis/report/report.h"
#include "platform/embed/own_stack.h"
#include "platform/run/recording/transfers.h"

namespace tpuvp {
namespace {

constexpr uint64_t kTicksATurn = 1024;
constexpr int kDebuggerStackBytes = 4 << 20;

bool IsRecorded(int job, const DeviceOptions& options) {
  const std::vector<int>& jobs = options.recorded_jobs;
  return !options.out.empty() && (jobs.empty() || std::count(jobs.begin(), jobs.end(), job) != 0);
}

}  // namespace

Job::Job(JobSetup setup) : setup_(std::move(setup)) {
  const LoadedProgram& program = *setup_.program;
  SystemOptions options;
  static_cast<SystemSettings&>(options) = SettingsOf(setup_.options);
  options.context = &setup_.run;
  options.make_checker = setup_.watchers.CheckerFactory();
  options.make_pod = [this](const PodSetup& pod_setup) {
    auto pod = std::make_unique<HostedPod>(pod_setup, setup_.chips);
    pod_ = pod.get();
    return pod;
  };
  if (IsRecorded(setup_.number, setup_.options)) {
    const std::filesystem::path out = setup_.options.out;
    folder_.emplace(out / fmt::format("job{}", setup_.number), FolderUser{"run", {setup_.title}});
    recording_.emplace(program, setup_.watchers.recording(), *folder_);
    recording_->Attach(options, system_);
  }
  if (options.debug != nullptr) options.observers.push_back(this);
  is_watched_ = recording_ || options.make_checker;
  debug_ = options.debug;
  quantum_cycles_ = options.quantum_cycles;
  const TraceScope trace = options.trace;
  system_.emplace(program.chip, program.topology, program.image, std::move(options));
  if (!recording_) return;
  try {
    recording_->Claim({});
    recording_->Begin(*system_);
    setup_.watchers.PassProbesTo(trace);
  } catch (...) {
    setup_.watchers.Detach();
    throw;
  }
  if (debug_ == nullptr) return;
  sc_core::sc_spawn_options thread;
  thread.set_stack_size(kDebuggerStackBytes);
  sc_core::sc_spawn([this] { ServeDebugger(); }, sc_core::sc_gen_unique_name("gdb"), &thread);
}

// While GDB holds the cores, this thread does not yield, so the whole platform stands still.
void Job::ServeDebugger() {
  recording_->Run(HostedPod::Limits());
  setup_.on_debugger_gone(recording_->killed_by_debugger());
}

void Job::Tick() {
  if (++ticks_ % kTicksATurn == 0) pod_->Wake();
}

Job::Result Job::End(const JobEnd& end) {
  pod_->End(end);
  if (debug_ != nullptr) debug_->stops.clear();
  const bool interrupted = system_->Run(HostedPod::Limits()) != RunState::kFinished;
  setup_.watchers.Detach();

  Result result;
  if (const std::optional<Failure>& failure = setup_.run.failures.first()) {
    result.exit_status = pod_->CoreAt(failure->chip, failure->core).scalar().exit_status();
  }
  try {
    if (recording_) OnOwnStack([&] { Publish(interrupted); });
  } catch (const std::runtime_error& error) {
    result.file_error = error.what();
  }
  debug_ != nullptr ? pod_->Wake() : Close();
  return result;
}

void Job::Publish(bool interrupted) {
  RunRecord record = recording_->End(setup_.title, interrupted);
  const std::vector<TensorDeclaration>& tensors = setup_.program->image.manifest.tensors;
  for (const TensorDeclaration& tensor : tensors) record.tensors.push_back({tensor});
  AddTransfers(tensors, *setup_.program, record);
  record.overrides = setup_.options.overrides;
  boost::json::object report = MakeReport(record);
  recording_->AddProfile(record, report);
  AddVerdicts({}, report);
  recording_->Publish(record, report);
}

void Job::Close() {
  system_.reset();
  recording_.reset();
  folder_.reset();
}

}  // namespace tpuvp
