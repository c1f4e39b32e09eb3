#include "platform/analysis/diff/run_summary.h"

#include <fmt/core.h>

#include <boost/json/serialize.hpp>
#include <filesystem>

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
  operation.time_us += time_us;
  operation.macs += report.NumberAt(region, "/macs");
  operation.hbm_bytes += report.NumberAt(region, "/hbm_bytes");
  operation.sent_bytes += report.NumberAt(region, "/sent_bytes");
  if (time_us <= operation.longest_us) return;
  operation.longest_us = time_us;
  operation.bound = text("/bound");
  operation.detail = text("/detail");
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
  for (const Total& total : Totals()) {
    double sum = 0;
    for (const std::string_view pointer : total.summed) sum += report.NumberAt(root, pointer);
    run.totals.emplace_back(total.label, total.scale * sum);
  }
  const json::array* regions = report.At(root, "/regions").if_array();
  if (regions == nullptr) report.Refuse("/regions is not a list");
  for (const json::value& region : *regions) AddRegion(report, region, run);
  return run;
}

}  // namespace tpuvp
