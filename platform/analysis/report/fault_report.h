#pragma once

#include <boost/json/object.hpp>

#include "models/arch/program/program_image.h"
#include "platform/system/outcome.h"

namespace tpuvp {

// Adds `faults`, unless the plan is empty.
void AddFaults(const FaultPlan& plan, const Outcome& outcome, const ProgramImage& program,
               boost::json::object& report);

}  // namespace tpuvp
