#pragma once

#include <string>

#include "firmware/assembler/assembly.h"

namespace tpuvp::assembler {

// Gives everything its address, fills in what waited for one, and returns the bytes of the ELF.
// Throws SourceError, with the assembly's origin at the statement to blame.
std::string Link(Assembly& assembly);

}  // namespace tpuvp::assembler
