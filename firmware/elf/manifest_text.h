#pragma once

#include <string>

#include "models/arch/program/manifest.h"

namespace tpuvp {

// In quotes, as the assembler reads it.
std::string StringLiteral(const std::string& text);

// The directives that declare a manifest, one a line.
std::string ManifestText(const Manifest& manifest);

}  // namespace tpuvp
