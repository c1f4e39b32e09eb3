#pragma once

#include <string_view>

namespace tpuvp {

std::string_view Version();

}  // namespace tpuvp
