#pragma once

#include <string>
#include <vector>

#include "firmware/sdk/sdk_folder.h"
#include "models/arch/program/defines.h"

namespace tpuvp {

// The bytes of the ELF that a file is, or that these are the sources of; their extensions say
// which. For `sdk_folder`, see CompileC. Throws InputError.
std::string BuildElf(const std::string& path, const Defines& defines,
                     const std::vector<std::string>& more_sources = {},
                     const std::string& sdk_folder = kNominalSdkFolder);

}  // namespace tpuvp
