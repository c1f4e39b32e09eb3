#pragma once

#include <boost/json/object.hpp>
#include <string>

namespace tpuvp {

// JSON that a person can read and diff: indented, with a line for each short object or plain list.
std::string JsonText(const boost::json::object& report);

// A few lines for the terminal.
std::string SummaryText(const boost::json::object& report);

}  // namespace tpuvp
