#pragma once

#include <string>
#include <vector>

#include "support/external_tool.h"

namespace tpuvp {

// Runs the built tpuvp. The test's target needs add_dependencies(TARGET tpuvp).
ToolResult RunTpuvp(std::vector<std::string> arguments);

}  // namespace tpuvp
