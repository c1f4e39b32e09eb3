#include "platform/analysis/report/reported_chip.h"

#include <boost/json/serialize.hpp>

#include "platform/analysis/report/stored_report.h"

namespace tpuvp {
namespace {

namespace json = boost::json;

// With any key that is unknown, since to drop one that a later tpuvp has added would change the
// chip.
std::vector<Setting> SettingsIn(const StoredReport& report) {
  std::vector<Setting> settings;
  for (const auto& [table, keys] : report.root().at("chip").as_object()) {
    if (!keys.is_object()) continue;
    for (const auto& [name, value] : keys.get_object()) {
      settings.push_back(
          {std::string(table) + '.' + std::string(name), json::serialize(value), report.path()});
    }
  }
  return settings;
}

}  // namespace

ResolvedChip ResolveChipOrReport(const std::string& name_or_file,
                                 const std::vector<Setting>& settings, const std::string& place) {
  if (!IsReportFile(name_or_file)) return ResolveChip(name_or_file, settings, place);
  const StoredReport report(name_or_file);
  const json::string* name = report.At(report.root(), "/chip/name").if_string();
  ResolvedChip chip = ResolveStoredChip(name_or_file, SettingsIn(report), settings);
  chip.config.name = name != nullptr ? name->c_str() : name_or_file;
  return chip;
}

std::string ReportedTopology(const std::string& report_file) {
  const StoredReport report(report_file);
  const json::array* lengths = report.At(report.root(), "/topology/shape").if_array();
  if (lengths == nullptr) report.Refuse("/topology/shape is not a list");
  std::string text;
  for (const json::value& length : *lengths) {
    text += (text.empty() ? "" : "x") + json::serialize(length);
  }
  return text;
}

}  // namespace tpuvp
