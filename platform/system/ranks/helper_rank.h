#pragma once

#include "platform/system/ranks/ranks.h"

namespace tpuvp {

// Simulates the chips that the first rank hands over, until it says to leave. It opens no file.
void ServeFirstRank(const Ranks& ranks);

}  // namespace tpuvp
