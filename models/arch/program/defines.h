#pragma once

#include <string>
#include <utility>
#include <vector>

namespace tpuvp {

// Names that firmware finds defined, each with the text of an expression.
using Defines = std::vector<std::pair<std::string, std::string>>;

}  // namespace tpuvp
