#pragma once

#include <boost/json/object.hpp>
#include <string>
#include <vector>

#include "platform/analysis/report/run_record.h"

namespace tpuvp {

inline constexpr int kReportSchema = 1;

// What report.json holds (docs/reference/report.md), but for the verdicts of a scenario.
boost::json::object MakeReport(const RunRecord& run);

Verdict Judge(const ReportBound& bound, const boost::json::object& report);

void AddVerdicts(const std::vector<Verdict>& verdicts, boost::json::object& report);

}  // namespace tpuvp
