#pragma once

#include <string>

#include "platform/run/scenario/scenario.h"

namespace tpuvp {

// The bytes of the ELF that a file is, or is the source of; its extension says which. Throws
// InputError.
std::string BuildElf(const std::string& path, const Defines& defines);

}  // namespace tpuvp
