#pragma once

#include <boost/json/fwd.hpp>

#include "platform/analysis/report/run_record.h"

namespace tpuvp {

// Adds `losses`: the time that went to something other than useful work, by cause.
void AddLosses(const RunRecord& run, boost::json::object& report);

}  // namespace tpuvp
