#pragma once

#include <boost/json/object.hpp>

#include "platform/analysis/report/run_record.h"

namespace tpuvp {

// Adds the time, work and bound of each region: for a model, of each source operation.
void AddRegions(const RunRecord& run, boost::json::object& report);

}  // namespace tpuvp
