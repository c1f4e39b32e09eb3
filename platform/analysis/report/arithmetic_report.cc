#include "platform/analysis/report/arithmetic_report.h"

#include <fmt/core.h>

#include <boost/json/value.hpp>

#include "platform/analysis/report/share.h"
#include "platform/analysis/report/summary_lines.h"

namespace tpuvp {

void AddArithmeticError(const Outcome& outcome, boost::json::object& report) {
  ArithmeticError error;
  for (const ChipOutcome& chip : outcome.chips) {
    for (const CoreOutcome& core : chip.cores) {
      for (const QueueCounters& queue : core.queues) error += queue.work.error;
    }
  }
  if (error.results == 0) return;
  report["arithmetic_error"] = boost::json::object{
      {"sums", error.results},
      {"wrong_sums", error.wrong_results},
      {"mean", Share(error.error_sum, error.results)},
      {"mean_magnitude", Share(error.error_magnitude_sum, error.results)},
      {"largest", error.largest_error},
      {"relative", Share(error.error_magnitude_sum, error.exact_magnitude_sum)}};
}

std::string ArithmeticErrorLine(const boost::json::object& report) {
  const boost::json::value* error = report.if_contains("arithmetic_error");
  if (error == nullptr) return "";
  const auto at = [&](std::string_view pointer) { return NumberAt(*error, pointer); };
  if (at("/wrong_sums") == 0) return Line("error", "none: every integer sum is exact");
  return Line("error", fmt::format("{:.3g}% of the MXUs' integer sums; {:+.4g} on average, and "
                                   "{:.0f} at the most",
                                   100 * at("/relative"), at("/mean"), at("/largest")));
}

}  // namespace tpuvp
