#pragma once

#include <boost/json/fwd.hpp>
#include <cstdint>
#include <vector>

#include "platform/analysis/report/run_record.h"

namespace tpuvp {

// The mean chip's power in each window of the run's PowerMeter.
std::vector<double> PowerByWindowW(const RunRecord& run, double mean_w);

// Adds `energy_uj` and `energy`. `work` and `instructions` are of all chips together.
void AddEnergy(const RunRecord& run, const Work& work, uint64_t instructions,
               boost::json::object& report);

}  // namespace tpuvp
