#pragma once

#include <toml++/toml.h>

#include <string>
#include <string_view>

#include "support/input_error.h"

namespace tpuvp {

// Throws InputError for bad syntax, or if the `format` key, which may be left out, is not `format`.
toml::table ParseToml(std::string_view text, const std::string& file, int format);

// "FILE:LINE"
std::string PlaceOf(const toml::node& node);

// As it would be written in a file, shortened to fit a message.
std::string Quote(const toml::node& node);

}  // namespace tpuvp
