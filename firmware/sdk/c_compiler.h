#pragma once

#include <string>

#include "models/arch/program/defines.h"

namespace tpuvp {

// Compiles a C file with riscv64-unknown-elf-gcc and the SDK (docs/reference/sdk.md), and gives the
// bytes of the ELF. GCC's own messages go to standard error. Throws InputError.
std::string CompileC(const std::string& path, const Defines& defines = {});

// Writes the SDK's headers, run-time library and linker script, for builds of the user's own.
void WriteSdk(const std::string& folder);

}  // namespace tpuvp
