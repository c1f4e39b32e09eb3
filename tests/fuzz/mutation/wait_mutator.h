#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "models/arch/program/program_image.h"

namespace tpuvp {

// The addresses of the program's tpu.wait instructions.
std::vector<uint64_t> WaitsOf(const ProgramImage& image);

// An ELF in which that wait comes after the entry that it guards: the next command or signal for
// its queue, or for any queue if it holds the scalar core. Which that is shows only at run time, so
// the machine code is patched, and assembly and C are treated alike.
std::string MoveWait(ProgramImage image, uint64_t wait_pc);

}  // namespace tpuvp
