#pragma once

#include <deque>
#include <string>

#include "platform/analysis/firmware_profile/code_costs.h"

namespace tpuvp {

// An lcov tracefile of lines and functions. A line's count is that of its most executed
// instruction. It leaves out the SDK, and sources that are not on this machine, such as the C
// library's, since genhtml must read each.
std::string LcovText(const std::deque<CodeCosts>& programs);

}  // namespace tpuvp
