#pragma once

#include <boost/json/fwd.hpp>
#include <string>

namespace tpuvp {

// "%34 dot_general bf16[8, 512], bf16[512, 64] -> f32[8, 64]", for a region of any release's
// report.
std::string RegionLabel(const boost::json::value& region);

// For the summary: the longest regions, and the largest losses.
std::string RegionLines(const boost::json::value& report);
std::string LossLines(const boost::json::value& report);

}  // namespace tpuvp
