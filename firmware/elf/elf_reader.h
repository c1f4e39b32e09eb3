#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "models/arch/program/program_image.h"

namespace tpuvp {

inline constexpr uint64_t kMaxElfBytes = uint64_t{4} << 30;

// Reads an executable from our assembler or from stock GCC. Throws InputError, naming `file_name`,
// if it is damaged or for another machine. Every segment lies in the window of scalar memory or of
// HBM; whether it fits a given chip is for the loader to say.
ProgramImage ReadElf(std::string_view bytes, const std::string& file_name);

}  // namespace tpuvp
