#pragma once

#include <boost/json/fwd.hpp>
#include <cstdint>

#include "platform/analysis/report/run_record.h"

namespace tpuvp {

// Adds `energy_uj` and `energy`. `work` and `instructions` are of all chips together.
void AddEnergy(const RunRecord& run, const Work& work, uint64_t instructions,
               boost::json::object& report);

}  // namespace tpuvp
