#include "platform/analysis/profile/profiler.h"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <boost/json/value_from.hpp>
#include <numeric>
#include <optional>

#include "platform/analysis/page/page.h"
#include "platform/analysis/profile/occurrences.h"
#include "platform/analysis/profile/operation_spans.h"
#include "platform/analysis/profile/overview.h"
#include "platform/analysis/profile/path_finder.h"
#include "platform/analysis/profile/path_report.h"
#include "platform/analysis/profile/perfetto_view.h"
#include "platform/analysis/report/energy_report.h"
#include "support/option_text.h"

namespace tpuvp {
namespace {

constexpr int kDefaultChips = 4;
constexpr char kTimelineFile[] = "timeline.pftrace";
constexpr char kPageFile[] = "report.html";

std::vector<int> ShownChips(const ProfileOptions& options, int chip_count) {
  std::vector<int> chips(std::min(kDefaultChips, chip_count));
  std::iota(chips.begin(), chips.end(), 0);
  if (options.chips) chips = ChipsListedIn(*options.chips, chip_count, "--timeline-chips");
  if (!options.timeline) chips.resize(1);
  return chips;
}

}  // namespace

struct Profiler::Parts {
  std::optional<PathFinder> finder;
  std::optional<ProgramNames> names;
  std::optional<Timeline> timeline;
  std::optional<OperationSpans> operations;
  std::optional<ChipMeters> meters;
  std::optional<Overview> overview;
  std::optional<Occurrences> occurrences;
  std::optional<PerfettoView> perfetto;

  int first_chip = 0;
  std::vector<PathStep> path;
  std::vector<Series> counters;
};

Profiler::Profiler(const ProfileOptions& options, const ChipConfig& chip, int chip_count,
                   const Manifest& manifest)
    : options_(options), chip_(chip), parts_(std::make_unique<Parts>()) {
  if (options.critical_path || options.html) parts_->finder.emplace(chip, chip_count);
  if (!options.timeline && !options.html) return;
  const std::vector<int> chips = ShownChips(options, chip_count);
  parts_->timeline.emplace(chips, chip_count, chip.core.count);
  parts_->meters.emplace(chip, chips);
  parts_->first_chip = chips.front();
  if (options.html) parts_->occurrences.emplace(chips.front(), manifest.regions.size());
  Parts& parts = *parts_;
  parts.operations.emplace(
      chip, chip_count, chips, manifest,
      [&parts](int index, uint64_t region, Cycle start, Cycle end) {
        parts.timeline->DrawBusy({index, 0, Row::Kind::kOperations}, {start, end}, region);
        if (parts.occurrences) parts.occurrences->AddOwn(index, region, {start, end});
      },
      [&parts](int index, uint64_t region, Cycle start, Cycle end) {
        if (parts.occurrences) parts.occurrences->AddActive(index, region, {start, end});
      });
}

Profiler::~Profiler() = default;

void Profiler::Attach(std::vector<Observer*>& observers) {
  if (parts_->finder) observers.push_back(&*parts_->finder);
  if (!parts_->timeline) return;
  parts_->timeline->Attach(observers);
  observers.insert(observers.end(), {&*parts_->operations, &*parts_->meters});
}

void Profiler::Begin(const std::filesystem::path& out, const ProgramImage& program) {
  out_ = out;
  if (!parts_->timeline) return;
  const ProgramNames& names = parts_->names.emplace(program, chip_.core.count);
  if (options_.html) parts_->timeline->Add(parts_->overview.emplace(parts_->first_chip, names));
  if (!options_.timeline) return;
  parts_->timeline->Add(
      parts_->perfetto.emplace(out / kTimelineFile, chip_, program.manifest.regions, names));
}

void Profiler::Finish(const RunRecord& run, boost::json::object& report) {
  const Cycle end = run.outcome.cycles;
  if (parts_->finder) {
    parts_->path = parts_->finder->CriticalPath(end);
    AddCriticalPath(parts_->path, chip_.core.count, report);
  }
  if (!parts_->timeline) return;
  parts_->operations->Finish();
  parts_->timeline->Finish(end);
  parts_->counters = parts_->meters->Finish(end);
  if (parts_->perfetto) parts_->perfetto->Finish(parts_->counters, parts_->path);
}

void Profiler::WritePage(const RunRecord& run, const boost::json::object& report) const {
  if (!parts_->overview) return;
  boost::json::object data = parts_->overview->PageData(run, parts_->counters, parts_->path);
  data["occurrences"] = parts_->occurrences->PageData();
  data["power_w"] = boost::json::value_from(
      PowerByWindowW(run, report.at("energy").at("mean_power_w").as_double()));
  data["report"] = report;
  WriteOutputFile(out_ / kPageFile, PageText("page.html", boost::json::serialize(data)));
}

std::string Profiler::SummaryText(const boost::json::object& report) const {
  return parts_->finder ? CriticalPathText(report) : "";
}

std::vector<std::string> Profiler::Files() const {
  std::vector<std::string> files;
  if (options_.html) files.emplace_back(kPageFile);
  if (options_.timeline) files.emplace_back(kTimelineFile);
  return files;
}

}  // namespace tpuvp
