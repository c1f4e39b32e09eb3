#pragma once

#include <string>

#include "firmware/compiler/backend/registers.h"
#include "firmware/compiler/ir/tile/tile_ir.h"

namespace tpuvp::compiler {

// The assembly of a program's statements, with the routines, descriptors and vector programs that
// they use. It expects a symbol for each buffer.
std::string CodeText(const Program& program, const Homes& homes, int mxu_count);

}  // namespace tpuvp::compiler
