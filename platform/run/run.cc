#include "platform/run/run.h"

#include <fmt/core.h>

#include <boost/json/value.hpp>

#include "firmware/compiler/frontends/model_file.h"
#include "platform/analysis/report/fault_report.h"
#include "platform/analysis/report/report.h"
#include "platform/analysis/report/transformer_report.h"
#include "platform/run/console.h"
#include "platform/run/forecast.h"
#include "platform/run/progress.h"
#include "platform/run/recording/recording.h"
#include "platform/run/recording/transfers.h"
#include "platform/run/system_memories.h"
#include "platform/run/tensor_exchange.h"
#include "platform/system/fast/fast_pod.h"
#include "support/with_place.h"

namespace tpuvp {
namespace {

class ScenarioRun {
 public:
  ScenarioRun(const Scenario& scenario, const RunOptions& options, OutputFolder& folder)
      : scenario_(scenario),
        options_(options),
        folder_(folder),
        program_(LoadProgram(scenario, options.inputs,
                             DebuggedSdkFolder(options.recording.debug, folder))),
        faults_(PlanFaults(scenario.faults, {program_.chip, program_.topology,
                                             program_.image.manifest, program_.mesh})),
        recording_(program_, options.recording, folder),
        host_(scenario.host ? std::make_unique<Host>(*scenario.host, program_, scenario.timing_only)
                            : nullptr),
        exchange_(scenario, options.inputs, program_, host_.get()),
        console_(options.tag_output, scenario.expect.output.value_or(PlacedText()).text) {}

  ExitStatus Execute() {
    Elaborate();
    recording_.Claim(exchange_.Files());
    SystemMemories memories(*system_, program_.chip.core.count);
    exchange_.LoadArguments(memories);

    recording_.Begin(*system_);
    RunRecord record = Simulate(memories);
    if (record.outcome.failure && record.outcome.failure->kind == FailureKind::kNeedsValues) {
      throw InputError(record.outcome.failure_message);
    }
    const bool finished = !record.outcome.failure && !record.interrupted;
    const bool served =
        !host_ || static_cast<int64_t>(record.requests.size()) == scenario_.host->requests;
    exchange_.SaveOutputs(memories, folder_.drafts(), finished && served);
    // Reading the results can meet flipped bits.
    if (!faults_.empty()) record.outcome = system_->outcome();
    record.tensors = exchange_.records();
    AddTransfers(exchange_.UnservedTensors(), program_, record);

    boost::json::object report = MakeReport(record);
    if (finished && compiler::FormatOf(scenario_.program) == compiler::ModelFormat::kTransformer) {
      AddTransformerStep(record, program_.image, program_.mesh, report);
    }
    AddFaults(faults_, record.outcome, program_.image, report);
    recording_.AddProfile(record, report);
    if (finished && options_.advise) options_.advise(record, report);
    const std::vector<Verdict> verdicts = Verdicts(record, report);
    AddVerdicts(verdicts, report);
    recording_.Publish(record, report);
    if (!options_.quiet) {
      fmt::print("{}", recording_.Summary(report));
      std::fflush(stdout);
    }
    return Conclude(record, verdicts);
  }

 private:
  void Elaborate() {
    SystemOptions options = options_.system;
    options.timing_only = scenario_.timing_only;
    options.max_cycles = scenario_.max_cycles.value_or(kNever);
    options.faults = faults_;
    options.console = [this](const ConsoleWrite& write) {
      if (progress_) progress_->Erase();
      console_.Write(write);
    };
    if (options_.fast) TakeShortcuts(options, /*serves_host=*/host_ != nullptr);
    if (Progress::IsShown() && !host_ && !options.make_pod) forecast_.emplace(program_, options);
    recording_.Attach(options, system_);
    WithPlace(scenario_.program, [&] {
      system_.emplace(program_.chip, program_.topology, program_.image, std::move(options));
    });
  }

  RunRecord Simulate(ChipMemories& memories) {
    progress_.emplace(program_.chip.core.clock_mhz);
    RunLimits limits;
    limits.poll = [this](Cycle now) { return progress_->Poll(now, ShareDone()); };
    const auto run = [this](const RunLimits& given) { return recording_.Run(given); };
    const RunState state =
        host_ ? host_->Serve(*system_, run, memories, exchange_.arguments(), limits) : run(limits);
    progress_.reset();

    console_.Finish();
    RunRecord record = recording_.End(options_.title, state != RunState::kFinished);
    record.description = scenario_.description;
    if (host_) record.requests = host_->requests();
    record.compiled = compiler::FormatOf(scenario_.program).has_value();
    for (const Setting& setting : scenario_.settings) {
      record.overrides.push_back(setting.key + '=' + setting.value);
    }
    for (const auto& [name, value] : scenario_.defines)
      record.defines.push_back(name + '=' + value);
    AddNotices(record.notices);
    return record;
  }

  std::optional<double> ShareDone() const {
    if (host_) return host_->ShareAnswered();
    return forecast_ ? forecast_->ShareDone() : std::nullopt;
  }

  void AddNotices(std::vector<std::string>& notices) const {
    notices.insert(notices.end(), options_.notices.begin(), options_.notices.end());
    if (scenario_.timing_only && !(scenario_.expect.results.empty() && options_.inputs.empty())) {
      notices.emplace_back("a timing-only run reads only small tensors and checks no results");
    }
  }

  std::vector<Verdict> Verdicts(const RunRecord& record, const boost::json::object& report) const {
    const Expectations& expect = scenario_.expect;
    std::vector<Verdict> verdicts = exchange_.verdicts();
    if (record.interrupted) return verdicts;
    if (const auto& failure = expect.failure) {
      const bool holds = record.outcome.failure &&
                         record.outcome.failure_message.find(failure->text) != std::string::npos;
      verdicts.push_back({failure->place, holds,
                          fmt::format("the program {} with '{}'", holds ? "failed" : "did not fail",
                                      failure->text)});
    } else if (record.outcome.failure) {
      return verdicts;
    }
    if (const auto& output = expect.output) {
      verdicts.push_back(
          {output->place, console_.found(),
           fmt::format("the program {} '{}'", console_.found() ? "printed" : "did not print",
                       output->text)});
    }
    if (host_ && !record.outcome.failure) {
      const int64_t answered = record.requests.size();
      verdicts.push_back({scenario_.host->place, answered == scenario_.host->requests,
                          fmt::format("the program answered {} of {} requests", answered,
                                      scenario_.host->requests)});
      if (!verdicts.back().holds) return verdicts;
    }
    for (const ReportBound& bound : expect.report) verdicts.push_back(Judge(bound, report));
    return verdicts;
  }

  ExitStatus Conclude(const RunRecord& record, const std::vector<Verdict>& verdicts) const {
    ExitStatus status = record.interrupted ? kInterrupted : kSuccess;
    if (record.outcome.failure) {
      fmt::print(stderr, "{}\n", record.outcome.failure_message);
      if (!scenario_.expect.failure) status = kProgramFailed;
    }
    for (const Verdict& verdict : verdicts) {
      if (verdict.holds) continue;
      fmt::print(stderr, "{}: {}\n", verdict.place, verdict.text);
      status = kProgramFailed;
    }
    return status;
  }

  const Scenario& scenario_;
  const RunOptions& options_;
  OutputFolder& folder_;
  const LoadedProgram program_;
  const FaultPlan faults_;
  Recording recording_;
  std::unique_ptr<Host> host_;
  TensorExchange exchange_;
  Console console_;
  std::optional<Forecast> forecast_;
  std::optional<System> system_;
  std::optional<Progress> progress_;  // While the kernel runs.
};

}  // namespace

ExitStatus RunScenario(const Scenario& scenario, const RunOptions& options, OutputFolder& folder) {
  return ScenarioRun(scenario, options, folder).Execute();
}

}  // namespace tpuvp
