#pragma once

#include <boost/json/fwd.hpp>
#include <string>

namespace tpuvp {

// JSON that a person can read and diff: indented, with a line for each short object or plain list.
std::string JsonText(const boost::json::object& report);

}  // namespace tpuvp
