#pragma once

#include <boost/json/value.hpp>
#include <string>

#include "platform/studies/fleet/fleet_file.h"

namespace tpuvp::fleet {

// Times each job's program, simulates every case, and returns what fleet.json holds
// (docs/studies/fleet.md). Throws InputError or ProgramFailure.
boost::json::object StudyFleet(const FleetFile& file, const Runner& runner);

std::string FleetSummary(const boost::json::object& report);

}  // namespace tpuvp::fleet
