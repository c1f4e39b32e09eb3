#pragma once

#include <boost/json/object.hpp>
#include <string>
#include <vector>

#include "platform/analysis/profile/path.h"

namespace tpuvp {

// Adds `critical_path` to the report, and `critical_cycles` to each of its regions.
void AddCriticalPath(const std::vector<PathStep>& path, int cores_per_chip,
                     boost::json::object& report);

// Lines for the terminal's summary of such a report.
std::string CriticalPathText(const boost::json::object& report);

}  // namespace tpuvp
