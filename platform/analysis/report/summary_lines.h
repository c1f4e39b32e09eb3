#pragma once

#include <boost/json/fwd.hpp>
#include <string>
#include <string_view>

namespace tpuvp {

// What the summaries for the terminal are made of.

// Without control characters, which a terminal would obey.
std::string Printable(std::string text);

double NumberAt(const boost::json::value& value, std::string_view pointer);
// Made printable.
std::string TextAt(const boost::json::value& value, std::string_view pointer);

std::string Line(std::string_view label, std::string_view text);
std::string TimeText(double us);
// A line with a bar and a percentage.
std::string Gauge(std::string_view label, double share, std::string_view remark);

}  // namespace tpuvp
