#pragma once

#include <boost/json/value.hpp>
#include <functional>
#include <string>
#include <string_view>

#include "platform/studies/serving/serving_file.h"

namespace tpuvp::serving {

// Replays every case, and returns what serving.json holds (docs/studies/serving.md). `write_csv`
// gets the text of requests.csv piece by piece. Throws InputError or ProgramFailure.
boost::json::object StudyServing(const ServingFile& file, const Runner& runner,
                                 const std::function<void(std::string_view)>& write_csv);

std::string ServingSummary(const boost::json::object& report);

}  // namespace tpuvp::serving
