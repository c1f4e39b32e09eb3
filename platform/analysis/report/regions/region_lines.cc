#include "platform/analysis/report/regions/region_lines.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/json/value.hpp>
#include <vector>

#include "platform/analysis/report/share.h"
#include "platform/analysis/report/summary_lines.h"

namespace tpuvp {
namespace {

namespace json = boost::json;

constexpr size_t kShownRegions = 8;
constexpr std::string_view kRegionColumns = "{:>10} {:>5} {:>10}  {:<7} {:>6} {:>8} {:>8}  {}";
// Of the run. The largest loss is shown whatever its size.
constexpr double kLeastShownLoss = 0.02;

// "4.29 GB"
std::string BytesText(double bytes) {
  if (bytes == 0) return "-";
  constexpr std::string_view kPrefixes[] = {"", "k", "M", "G", "T", "P", "E"};
  size_t prefix = 0;
  for (; bytes >= 999.5; bytes /= 1000) ++prefix;
  return fmt::format("{:.3g} {}B", bytes, kPrefixes[prefix]);
}

std::string PercentText(double part, double whole) {
  return whole > 0 ? fmt::format("{:.0f}%", 100 * part / whole) : "-";
}

std::string RegionRow(const json::value& region, const json::value& report) {
  const double whole_us = NumberAt(report, "/time_us");
  const auto at = [&](std::string_view pointer) { return NumberAt(region, pointer); };
  const std::string source = TextAt(region, "/source");
  const bool has_need = region.as_object().contains("needed_hbm_bytes");
  return fmt::format(
      kRegionColumns, TimeText(at("/own_time_us")), PercentText(at("/own_time_us"), whole_us),
      TimeText(at("/bound_time_us")), TextAt(region, "/bound"),
      PercentText(at("/mxu_macs"), at("/padded_macs")), BytesText(at("/hbm_bytes")),
      has_need ? BytesText(at("/needed_hbm_bytes")) : "",
      RegionLabel(region) +
          (source.empty() || source == TextAt(report, "/program") ? "" : "  " + source));
}

std::string WorstRegionText(const json::value& loss, const json::value& report) {
  const json::value* id = loss.as_object().if_contains("region");
  for (const json::value& region : report.at("regions").as_array()) {
    if (id == nullptr || region.at("id") != *id) continue;
    return fmt::format("; {} of it in {}", TimeText(NumberAt(loss, "/region_time_us")),
                       RegionLabel(region));
  }
  return "";
}

}  // namespace

std::string RegionLabel(const json::value& region) {
  const auto field = [&](std::string_view name) {
    const json::value* value = region.is_object() ? region.get_object().if_contains(name) : nullptr;
    return value != nullptr && value->is_string() ? TextAt(*value, "") : "";
  };
  // Older programs have only their tiles' shapes.
  const std::string shapes = field("shapes").empty() ? field("detail") : field("shapes");
  std::string label = field("name");
  for (const std::string& part : {field("kind"), shapes}) {
    if (!part.empty()) label += ' ' + part;
  }
  return label;
}

std::string RegionLines(const json::value& report) {
  std::vector<const json::value*> regions;
  for (const json::value& region : report.at("regions").as_array()) regions.push_back(&region);
  if (regions.empty()) return "";
  std::stable_sort(regions.begin(), regions.end(), [](const auto* a, const auto* b) {
    return a->at("own_cycles").as_double() > b->at("own_cycles").as_double();
  });
  std::string text = Line("regions", fmt::format(kRegionColumns, "own time", "share", "at best",
                                                 "bound", "useful", "HBM", "needed", "name"));
  double rest_us = 0;
  for (size_t i = 0; i < regions.size(); ++i) {
    if (i < kShownRegions) {
      text += Line("", RegionRow(*regions[i], report));
    } else {
      rest_us += NumberAt(*regions[i], "/own_time_us");
    }
  }
  if (regions.size() <= kShownRegions) return text;
  return text + Line("", fmt::format("{:>10} in {} shorter ones", TimeText(rest_us),
                                     regions.size() - kShownRegions));
}

std::string LossLines(const json::value& report) {
  if (report.at("status") == "failed" || report.at("status") == "interrupted") return "";
  const double whole_us = NumberAt(report, "/time_us");
  std::string text;
  for (const json::value& loss : report.at("losses").as_array()) {
    const double us = NumberAt(loss, "/time_us");
    if (!text.empty() && Share(us, whole_us) < kLeastShownLoss) break;
    text += Line(text.empty() ? "losses" : "",
                 fmt::format("{:>10} {:>5} to {}{}", TimeText(us), PercentText(us, whole_us),
                             TextAt(loss, "/text"), WorstRegionText(loss, report)));
  }
  return text;
}

}  // namespace tpuvp
