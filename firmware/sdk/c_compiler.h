#pragma once

#include <string>
#include <vector>

#include "firmware/sdk/sdk_folder.h"
#include "models/arch/program/defines.h"

namespace tpuvp {

// Whether the file's name says that it is C or C++.
bool IsCSource(const std::string& path);

// Builds C, C++ and GNU assembly files with riscv64-unknown-elf-gcc and the SDK
// (docs/reference/sdk.md), and gives the bytes of the ELF. Debuggers will look for the SDK's
// sources in `sdk_folder`. GCC's own messages go to standard error. Throws InputError.
std::string CompileC(const std::vector<std::string>& paths, const Defines& defines = {},
                     const std::string& sdk_folder = kNominalSdkFolder);

}  // namespace tpuvp
