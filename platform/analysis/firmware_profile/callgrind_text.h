#pragma once

#include <deque>
#include <string>

#include "platform/analysis/firmware_profile/code_costs.h"

namespace tpuvp {

// A profile in Valgrind's Callgrind format, which KCachegrind and callgrind_annotate read.
std::string CallgrindText(const std::deque<CodeCosts>& programs);

}  // namespace tpuvp
