#pragma once

#include <string>
#include <string_view>

#include "firmware/compiler/backend/registers.h"
#include "firmware/compiler/ir/tile/tile_ir.h"

namespace tpuvp::compiler {

// Starts each line of the code that says which line of the model, as file 1, the code after it has.
inline constexpr std::string_view kLineMark = "  .loc 1 ";

// The assembly of a program's statements, with the routines, descriptors and vector programs that
// they use. It expects a symbol for each buffer.
std::string CodeText(const Program& program, const Homes& homes, int mxu_count);

}  // namespace tpuvp::compiler
