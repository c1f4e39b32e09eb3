#pragma once

#include <boost/json/object.hpp>
#include <string>

namespace tpuvp {

// A few lines for the terminal.
std::string SummaryText(const boost::json::object& report);

}  // namespace tpuvp
