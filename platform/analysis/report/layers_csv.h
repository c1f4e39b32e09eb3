#pragma once

#include <boost/json/fwd.hpp>
#include <filesystem>

namespace tpuvp {

// Writes a report's `layers`, if it has any.
void WriteLayersCsv(const boost::json::object& report, const std::filesystem::path& path);

}  // namespace tpuvp
