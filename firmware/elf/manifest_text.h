#pragma once

#include <string>

#include "models/arch/program/manifest.h"

namespace tpuvp {

// The directives that declare a manifest, one a line.
std::string ManifestText(const Manifest& manifest);

}  // namespace tpuvp
