#include "platform/analysis/diff/run_summary.h"

#include <fmt/core.h>

#include <boost/json/serialize.hpp>
#include <filesystem>

#include "platform/analysis/report/regions/region_lines.h"
#include "platform/analysis/report/stored_report.h"
#include "platform/analysis/report/summary_lines.h"

namespace tpuvp {
namespace {

namespace json = boost::json;

struct Total {
  const char* label;
  std::vector<std::string_view> summed;
  double scale = 1;
};

std::vector<Total> Totals() {
  return {{"time (us)", {"/time_us"}},
          {"cycles", {"/cycles"}},
          {"energy (uJ)", {"/energy_uj"}},
          {"MACs", {"/macs"}},
          {"padded MACs", {"/padded_macs"}},
          {"instructions", {"/instructions"}},
          {"HBM bytes", {"/memories/hbm/read_bytes", "/memories/hbm/written_bytes"}},
          {"sent bytes", {"/links/sent_bytes"}},
          {"mxu busy (%)", {"/units/mxu/utilisation"}, 100},
          {"vector busy (%)", {"/units/vector/utilisation"}, 100},
          {"hbm busy (%)", {"/memories/hbm/utilisation"}, 100},
          {"links busy (%)", {"/links/utilisation"}, 100}};
}

std::string TextOf(const json::value& value) {
  if (value.is_double()) return fmt::format("{:.12g}", value.get_double());
  return Printable(value.is_string() ? std::string(value.get_string()) : json::serialize(value));
}

std::string HeadingOf(const StoredReport& report) {
  const auto text = [&](std::string_view pointer) {
    return TextOf(report.At(report.root(), pointer));
  };
  const std::string status = text("/status");
  return fmt::format("{}: {} on {}{}", Printable(report.path()), text("/program"),
                     text("/chip/name"), status == "ok" ? "" : " (" + status + ")");
}

void AddSettings(const std::string& key, const json::value& value, RunSummary& run) {
  if (!value.is_object()) {
    run.settings[Printable(key)] = TextOf(value);
    return;
  }
  for (const auto& [name, item] : value.get_object()) {
    AddSettings(key + (key.empty() ? "" : ".") + std::string(name), item, run);
  }
}

void AddRegion(const StoredReport& report, const json::value& region, RunSummary& run) {
  const auto text = [&](std::string_view pointer) { return TextOf(report.At(region, pointer)); };
  OperationSummary& operation = run.operations[{text("/name"), text("/kind")}];
  const double time_us = report.NumberAt(region, "/own_time_us");
  ++operation.count;
  operation.time_us += time_us;
  operation.macs += report.NumberAt(region, "/macs");
  operation.hbm_bytes += report.NumberAt(region, "/hbm_bytes");
  operation.sent_bytes += report.NumberAt(region, "/sent_bytes");
  if (time_us <= operation.longest_us) return;
  operation.longest_us = time_us;
  operation.label = RegionLabel(region);
  operation.bound = text("/bound");
  operation.detail = text("/detail");
}

const json::array& ListAt(const StoredReport& report, std::string_view pointer) {
  const json::array* list = report.At(report.root(), pointer).if_array();
  if (list == nullptr) report.Refuse(fmt::format("{} is not a list", pointer));
  return *list;
}

bool Has(const StoredReport& report, std::string_view pointer) {
  json::error_code error;
  return report.root().find_pointer(pointer, error) != nullptr;
}

// Those that some runs and some releases lack come last.
void AddTotals(const StoredReport& report, RunSummary& run) {
  const json::value& root = report.root();
  for (const Total& total : Totals()) {
    double sum = 0;
    for (const std::string_view pointer : total.summed) sum += report.NumberAt(root, pointer);
    run.totals.emplace_back(total.label, total.scale * sum);
  }
  double exposed_us = 0;
  if (Has(report, "/collectives")) {
    for (const json::value& collective : ListAt(report, "/collectives")) {
      exposed_us += report.NumberAt(collective, "/exposed_time_us");
    }
  }
  run.totals.emplace_back("exposed collectives (us)", exposed_us);
  if (!Has(report, "/memories/hbm/peak_bytes")) return;
  run.totals.emplace_back("peak HBM bytes", report.NumberAt(root, "/memories/hbm/peak_bytes"));
  run.totals.emplace_back("peak VMEM bytes", report.NumberAt(root, "/memories/vmem/peak_bytes"));
}

}  // namespace

RunSummary ReadRunSummary(const std::string& path) {
  std::error_code ignored;
  const bool is_folder = std::filesystem::is_directory(path, ignored);
  const StoredReport report(is_folder ? (std::filesystem::path(path) / "report.json").string()
                                      : path);
  const json::value& root = report.root();
  RunSummary run = {HeadingOf(report)};
  run.time_us = report.NumberAt(root, "/time_us");
  AddSettings("", report.At(root, "/chip"), run);
  AddSettings("topology", report.At(root, "/topology"), run);
  AddTotals(report, run);
  for (const json::value& region : ListAt(report, "/regions")) AddRegion(report, region, run);
  return run;
}

}  // namespace tpuvp
