#include "platform/analysis/profile/path_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/json/value.hpp>
#include <map>
#include <set>

#include "platform/analysis/report/summary_lines.h"

namespace tpuvp {
namespace {

namespace json = boost::json;

constexpr double kLeastShownShare = 0.005;

// By Cause.
using CauseCycles = std::array<Cycle, kCauses>;

json::object ByUnitAndCause(const CauseCycles& cycles) {
  json::object units;
  for (size_t i = 0; i < cycles.size(); ++i) {
    const auto [unit, cause] = NameOf(static_cast<Cause>(i));
    if (static_cast<Cause>(i) >= Cause::kComputing && units.contains(unit)) continue;
    units.emplace(unit, json::object()).first->value().as_object()[cause] = cycles[i];
  }
  return units;
}

json::object ByUnit(const CauseCycles& cycles) {
  json::object units;
  for (size_t i = 0; i < cycles.size(); ++i) {
    if (cycles[i] == 0) continue;
    units.emplace(NameOf(static_cast<Cause>(i)).unit, Cycle{0}).first->value().as_uint64() +=
        cycles[i];
  }
  return units;
}

}  // namespace

void AddCriticalPath(const std::vector<PathStep>& path, int cores_per_chip, json::object& report) {
  CauseCycles whole{};
  std::map<uint64_t, CauseCycles> regions;
  std::set<int> chips;
  Cycle start = 0;
  for (const PathStep& step : path) {
    const auto cause = static_cast<size_t>(step.cause);
    whole[cause] += step.end - start;
    regions[step.region][cause] += step.end - start;
    if (step.core != kThisCore) chips.insert((step.core - 1) / cores_per_chip);
    start = step.end;
  }

  for (json::value& region : report["regions"].as_array()) {
    const auto found = regions.extract(region.at("id").to_number<uint64_t>());
    region.as_object()["critical_cycles"] = ByUnit(found ? found.mapped() : CauseCycles{});
  }
  CauseCycles outside{};
  for (const auto& [id, cycles] : regions) {
    std::transform(cycles.begin(), cycles.end(), outside.begin(), outside.begin(), std::plus());
  }
  report["critical_path"] = {{"cycles", ByUnitAndCause(whole)},
                             {"outside_regions_cycles", ByUnit(outside)},
                             {"steps", path.size()},
                             {"chips", chips.size()}};
}

std::string CriticalPathText(const json::object& report) {
  const auto total = report.at("cycles").to_number<double>();
  std::multimap<double, std::string, std::greater<>> shares;
  for (const auto& [unit, causes] : report.at("critical_path").at("cycles").as_object()) {
    for (const auto& [cause, cycles] : causes.as_object()) {
      const double share = cycles.to_number<double>() / std::max(total, 1.0);
      if (share < kLeastShownShare) continue;
      shares.emplace(share, std::string(unit) + ' ' + std::string(cause));
    }
  }
  std::string text;
  for (const auto& [share, name] : shares) {
    text += Line(text.empty() ? "critical" : "", fmt::format("{:5.1f}%  {}", 100 * share, name));
  }
  return text;
}

}  // namespace tpuvp
