#pragma once

#include <boost/json/fwd.hpp>
#include <filesystem>

namespace tpuvp {

// Writes a report's `layers`, if it has any, to layers.csv in the folder. Throws InputError if a
// file of that name is there already: the folder has been cleared of runs' files, so it is a
// user's.
void WriteLayersCsv(const boost::json::object& report, const std::filesystem::path& folder);

}  // namespace tpuvp
