#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "models/arch/defines.h"

namespace tpuvp {

inline constexpr uint64_t kMaxAssemblyBytes = uint64_t{1} << 30;

// Assembles and links GNU-syntax source (docs/assembly.md), and gives the bytes of an ELF.
// `file_name` is what errors and the line table call it; .include and .incbin look beside it.
// Throws InputError.
std::string Assemble(std::string_view source, const std::string& file_name,
                     const Defines& defines = {});

}  // namespace tpuvp
