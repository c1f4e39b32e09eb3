#pragma once

#include <boost/json/fwd.hpp>
#include <string>

#include "platform/analysis/report/run_record.h"

namespace tpuvp {

// Adds `fast`, which says what a --fast run has left out.
void AddShortcuts(const RunRecord& run, boost::json::object& report);
// Empty for any other run.
std::string ShortcutLines(const boost::json::object& report);

}  // namespace tpuvp
