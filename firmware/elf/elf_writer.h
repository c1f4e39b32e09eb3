#pragma once

#include <string>

#include "firmware/elf/executable.h"

namespace tpuvp {

// The bytes of a standard RV64 executable, with a segment for each section.
std::string WriteElf(const Executable& executable);

}  // namespace tpuvp
