#include "platform/run/recording/recording.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/json/value.hpp>
#include <utility>

#include "platform/analysis/report/json_text.h"
#include "platform/analysis/report/layers_csv.h"
#include "platform/analysis/report/memory_report.h"
#include "platform/analysis/report/report_text.h"
#include "support/output_file.h"

namespace tpuvp {
namespace {

constexpr char kReportFile[] = "report.json";
constexpr char kLayersFile[] = "layers.csv";

}  // namespace

Recording::Recording(const LoadedProgram& program, const RecordingOptions& options,
                     OutputFolder& folder)
    : program_(program),
      options_(options),
      folder_(folder),
      debugging_(options.debug, program),
      profiler_(options.profile, program.chip, program.topology.chip_count(),
                program.image.manifest) {}

void Recording::Attach(SystemOptions& options, std::optional<System>& system) {
  timing_only_ = options.timing_only;
  if (options_.waves.vcd || options_.waves.fst) {
    waves_.emplace(options_.waves, program_.chip, program_.topology.chip_count(), program_.image,
                   folder_.drafts());
    waves_->Attach(options, system);
  }
  debugging_.Attach(options);
  profiler_.Attach(options.observers);
}

void Recording::Claim(std::vector<std::string> other_files) {
  files_ = std::move(other_files);
  const auto wave_files = waves_ ? waves_->SideFiles() : std::vector<std::string>();
  for (const auto& more : {debugging_.Files(), LayerFiles(), wave_files, SummarisedFiles()}) {
    files_.insert(files_.end(), more.begin(), more.end());
  }
  folder_.Claim(files_);
}

void Recording::Begin(System& system) {
  system_ = &system;
  debugging_.Begin(folder_, system);
  profiler_.Begin(folder_.drafts(), program_.image);
}

RunRecord Recording::End(const std::string& title, bool interrupted) {
  RunRecord record = {
      title,        /*description=*/"", program_.chip,      program_.topology,
      timing_only_, interrupted,        system_->outcome(), program_.image.manifest.regions};
  if (waves_) waves_->Finish(record.outcome, interrupted);
  debugging_.Finish(record.outcome.cycles);
  record.memory = DeclaredMemory(program_.image, program_.mesh);
  record.notices = program_.image.manifest.notices;
  if (record.outcome.assumed_indices) {
    record.notices.emplace_back(
        "indices that depend on bulk data were all taken as 0, which changes only where copies "
        "start");
  }
  if (waves_) waves_->AddNotices(record.notices);
  return record;
}

void Recording::AddProfile(const RunRecord& record, boost::json::object& report) {
  profiler_.Finish(record, report);
}

void Recording::Publish(const RunRecord& record, const boost::json::object& report) {
  profiler_.WritePage(record, report);
  WriteLayersCsv(report, folder_.drafts() / kLayersFile);
  WriteOutputFile(folder_.drafts() / kReportFile, JsonText(report));
  folder_.RemoveOlder();
  folder_.Publish(files_);
}

std::string Recording::Summary(const boost::json::object& report) const {
  std::string list = folder_.path() / kReportFile;
  for (const std::string& name : SummarisedFiles()) {
    if (name != kReportFile) list += ", " + (folder_.path() / name).string();
  }
  return fmt::format("{}  {:<9}{}\n", SummaryText(report) + profiler_.SummaryText(report), "files",
                     list);
}

// The report comes last, since it vouches for all the others.
std::vector<std::string> Recording::SummarisedFiles() const {
  std::vector<std::string> files = profiler_.Files();
  for (std::string& name : debugging_.CostFiles()) files.push_back(std::move(name));
  if (waves_) {
    for (std::string& name : waves_->Files()) files.push_back(std::move(name));
  }
  files.emplace_back(kReportFile);
  return files;
}

std::vector<std::string> Recording::LayerFiles() const {
  const std::vector<RegionDeclaration>& regions = program_.image.manifest.regions;
  const auto is_layer = [](const RegionDeclaration& region) { return region.kind == "layer"; };
  if (std::none_of(regions.begin(), regions.end(), is_layer)) return {};
  return {kLayersFile};
}

}  // namespace tpuvp
