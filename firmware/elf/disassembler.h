#pragma once

#include <string>

#include "models/arch/program_image.h"

namespace tpuvp {

// A listing of the manifest, the code with its source lines, and the descriptors and vector
// programs that symbols mark.
std::string Disassemble(const ProgramImage& image);

}  // namespace tpuvp
