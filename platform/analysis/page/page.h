#pragma once

#include <string>
#include <string_view>

namespace tpuvp {

// A page of assets/ after head.html, with its style, its scripts and this data inside it.
// assets/data.d.ts describes the data.
std::string PageText(std::string_view name, std::string_view data_json);

}  // namespace tpuvp
