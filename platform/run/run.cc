#include "platform/run/run.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/json/value.hpp>

#include "firmware/compiler/frontends/model_file.h"
#include "platform/analysis/profile/profiler.h"
#include "platform/analysis/report/fault_report.h"
#include "platform/analysis/report/json_text.h"
#include "platform/analysis/report/layers_csv.h"
#include "platform/analysis/report/report.h"
#include "platform/analysis/report/report_text.h"
#include "platform/analysis/report/transformer_report.h"
#include "platform/analysis/waves/waves.h"
#include "platform/run/console.h"
#include "platform/run/debugging.h"
#include "platform/run/forecast.h"
#include "platform/run/progress.h"
#include "platform/run/system_memories.h"
#include "platform/run/tensor_exchange.h"
#include "support/output_file.h"
#include "support/with_place.h"

namespace tpuvp {
namespace {

constexpr char kReportFile[] = "report.json";
constexpr char kLayersFile[] = "layers.csv";

class ScenarioRun {
 public:
  ScenarioRun(const Scenario& scenario, const RunOptions& options, OutputFolder& folder)
      : scenario_(scenario),
        options_(options),
        folder_(folder),
        program_(LoadProgram(scenario, options.inputs, DebuggedSdkFolder(options.debug, folder))),
        faults_(PlanFaults(scenario.faults, {program_.chip, program_.topology,
                                             program_.image.manifest, program_.mesh})),
        debugging_(options.debug, program_),
        profiler_(options.profile, program_.chip, program_.topology.chip_count()),
        host_(scenario.host ? std::make_unique<Host>(*scenario.host, program_, scenario.timing_only)
                            : nullptr),
        exchange_(scenario, options.inputs, program_, host_.get()),
        console_(options.tag_output, scenario.expect.output.value_or(PlacedText()).text) {}

  ExitStatus Execute() {
    Elaborate();
    const std::vector<std::string> summarised = SummarisedFiles();
    std::vector<std::string> files = exchange_.Files();
    for (const std::vector<std::string>& more : {debugging_.Files(), LayerFiles(), summarised}) {
      files.insert(files.end(), more.begin(), more.end());
    }
    folder_.Claim(files);
    SystemMemories memories(*system_, program_.chip.core.count);
    exchange_.LoadArguments(memories);

    debugging_.Begin(folder_, *system_);
    profiler_.Begin(folder_.drafts(), program_.image.manifest.regions);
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
    record.argument_transfer = exchange_.TransferOf(TensorRole::kArgument);
    record.result_transfer = exchange_.TransferOf(TensorRole::kResult);

    boost::json::object report = MakeReport(record);
    if (finished && compiler::FormatOf(scenario_.program) == compiler::ModelFormat::kTransformer) {
      AddTransformerStep(record, program_.image, program_.mesh, report);
    }
    AddFaults(faults_, record.outcome, program_.image, report);
    profiler_.Finish(record, report);
    const std::vector<Verdict> verdicts = Verdicts(record, report);
    AddVerdicts(verdicts, report);
    profiler_.WritePage(record, report);
    WriteLayersCsv(report, folder_.drafts() / kLayersFile);
    WriteOutputFile(folder_.drafts() / kReportFile, JsonText(report));
    folder_.RemoveOlder();
    folder_.Publish(files);
    if (!options_.quiet) {
      std::string list = folder_.path() / kReportFile;
      for (const std::string& name : summarised) {
        if (name != kReportFile) list += ", " + (folder_.path() / name).string();
      }
      fmt::print("{}  {:<9}{}\n", SummaryText(report) + profiler_.SummaryText(report), "files",
                 list);
      std::fflush(stdout);
    }
    return Conclude(record, verdicts);
  }

 private:
  // The report comes last, since it vouches for all the others.
  std::vector<std::string> SummarisedFiles() const {
    std::vector<std::string> files = profiler_.Files();
    for (std::string& name : debugging_.CostFiles()) files.push_back(std::move(name));
    if (waves_) {
      for (std::string& name : waves_->Files()) files.push_back(std::move(name));
    }
    files.emplace_back(kReportFile);
    return files;
  }

  std::vector<std::string> LayerFiles() const {
    const std::vector<RegionDeclaration>& regions = program_.image.manifest.regions;
    const auto is_layer = [](const RegionDeclaration& region) { return region.kind == "layer"; };
    if (std::none_of(regions.begin(), regions.end(), is_layer)) return {};
    return {kLayersFile};
  }

  void Elaborate() {
    SystemOptions options = options_.system;
    options.timing_only = scenario_.timing_only;
    options.max_cycles = scenario_.max_cycles.value_or(kNever);
    options.faults = faults_;
    options.console = [this](const ConsoleWrite& write) {
      if (progress_) progress_->Erase();
      console_.Write(write);
    };
    if (options_.waves.vcd || options_.waves.fst) {
      waves_.emplace(options_.waves, program_.chip, program_.topology.chip_count(),
                     program_.image.manifest, folder_.drafts());
      waves_->Attach(options, system_);
    }
    if (Progress::IsShown() && !host_ && !options.make_pod) forecast_.emplace(program_, options);
    debugging_.Attach(options);
    profiler_.Attach(options.observers);
    WithPlace(scenario_.program, [&] {
      system_.emplace(program_.chip, program_.topology, program_.image, std::move(options));
    });
  }

  RunRecord Simulate(ChipMemories& memories) {
    progress_.emplace(program_.chip.core.clock_mhz);
    RunLimits limits;
    limits.poll = [this](Cycle now) { return progress_->Poll(now, ShareDone()); };
    const auto run = [this](const RunLimits& given) { return debugging_.Run(*system_, given); };
    const RunState state =
        host_ ? host_->Serve(*system_, run, memories, exchange_.arguments(), limits) : run(limits);
    progress_.reset();

    RunRecord record = {options_.title,        scenario_.description,
                        program_.chip,         program_.topology,
                        scenario_.timing_only, state != RunState::kFinished,
                        system_->outcome(),    program_.image.manifest.regions};
    console_.Finish();
    if (waves_) waves_->Finish(record.outcome, record.interrupted);
    debugging_.Finish(record.outcome.cycles);
    if (host_) record.requests = host_->requests();
    record.compiled = compiler::FormatOf(scenario_.program).has_value();
    record.notices = Notices(record.outcome);
    return record;
  }

  std::optional<double> ShareDone() const {
    if (host_) return host_->ShareAnswered();
    return forecast_ ? forecast_->ShareDone() : std::nullopt;
  }

  std::vector<std::string> Notices(const Outcome& outcome) const {
    std::vector<std::string> notices = program_.image.manifest.notices;
    notices.insert(notices.end(), options_.notices.begin(), options_.notices.end());
    if (outcome.assumed_indices) {
      notices.emplace_back(
          "indices that depend on bulk data were all taken as 0, which changes only where copies "
          "start");
    }
    if (scenario_.timing_only && !(scenario_.expect.results.empty() && options_.inputs.empty())) {
      notices.emplace_back("a timing-only run reads only small tensors and checks no results");
    }
    if (waves_) waves_->AddNotices(notices);
    return notices;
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
  Debugging debugging_;
  Profiler profiler_;
  std::unique_ptr<Host> host_;
  TensorExchange exchange_;
  Console console_;
  std::optional<Waves> waves_;
  std::optional<Forecast> forecast_;
  std::optional<System> system_;
  std::optional<Progress> progress_;  // While the kernel runs.
};

}  // namespace

ExitStatus RunScenario(const Scenario& scenario, const RunOptions& options, OutputFolder& folder) {
  return ScenarioRun(scenario, options, folder).Execute();
}

}  // namespace tpuvp
