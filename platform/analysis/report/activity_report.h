#pragma once

#include <boost/json/object.hpp>

#include "platform/analysis/report/run_record.h"

namespace tpuvp {

// Adds the work done, and how the units, memories, links and regions spent their time. Of what it
// adds, only the columns of links grow with the number of chips.
void AddActivity(const RunRecord& run, boost::json::object& report);

}  // namespace tpuvp
