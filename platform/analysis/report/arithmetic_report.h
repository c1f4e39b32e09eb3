#pragma once

#include <boost/json/object.hpp>
#include <string>

#include "platform/system/outcome.h"

namespace tpuvp {

// Adds `arithmetic_error`, if approximate units or RTL computed any sums.
void AddArithmeticError(const Outcome& outcome, boost::json::object& report);

// For the summary; empty if the report has no such part.
std::string ArithmeticErrorLine(const boost::json::object& report);

}  // namespace tpuvp
