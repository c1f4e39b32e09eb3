#pragma once

#include "firmware/elf/elf_file.h"
#include "models/arch/program/program_image.h"

namespace tpuvp {

// Fills the image's files and lines from whatever debugging information is readable. Code inlined
// from a function with GCC's `artificial` attribute, as the SDK's are, gets the line of the call.
void ReadLines(const ElfFile& elf, ProgramImage& image);

}  // namespace tpuvp
