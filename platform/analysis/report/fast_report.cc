#include "platform/analysis/report/fast_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/value.hpp>

#include "platform/analysis/report/summary_lines.h"

namespace tpuvp {

void AddShortcuts(const RunRecord& run, boost::json::object& report) {
  if (!run.outcome.fast) return;
  const FastOutcome& fast = *run.outcome.fast;
  boost::json::array axes;
  for (const int axis : fast.folded_axes) axes.emplace_back(std::string(1, "xyz"[axis]));
  boost::json::array loops;
  Cycle skipped_cycles = 0;
  for (const SkippedLoop& loop : fast.loops) {
    boost::json::object row = {
        {"source", loop.source}, {"periods", loop.periods}, {"cycles", loop.cycles}};
    for (const RegionDeclaration& region : run.regions) {
      if (region.id == loop.region) row["region"] = region.name;
    }
    loops.push_back(std::move(row));
    skipped_cycles += loop.cycles;
  }
  report["fast"] = {
      {"simulated_chips", fast.simulated_chips},
      {"folded_axes", std::move(axes)},
      {"skipped_cycles", skipped_cycles},
      {"loops", std::move(loops)},
      {"obstacles", boost::json::array(fast.obstacles.begin(), fast.obstacles.end())}};
}

std::string ShortcutLines(const boost::json::object& report) {
  const boost::json::value* fast = report.if_contains("fast");
  if (fast == nullptr) return "";
  std::vector<std::string> axes;
  for (const auto& axis : fast->at("folded_axes").as_array()) axes.push_back(TextAt(axis, ""));
  std::string text = "simulated every chip";
  if (!axes.empty()) {
    text = fmt::format("simulated {} of {} chips, folding {}", NumberAt(*fast, "/simulated_chips"),
                       NumberAt(report.at("topology"), "/chips"), fmt::join(axes, ", "));
  }
  const double skipped_cycles = NumberAt(*fast, "/skipped_cycles");
  text += skipped_cycles == 0
              ? "; skipped no period of a loop"
              : fmt::format("; skipped {:.1f}% of the cycles, as whole periods of loops",
                            100 * skipped_cycles / NumberAt(report.at("cycles"), ""));
  text = Line("fast", text);
  for (const auto& obstacle : fast->at("obstacles").as_array()) {
    text += Line("", TextAt(obstacle, ""));
  }
  return text;
}

}  // namespace tpuvp
