#pragma once

#include <string>

#include "firmware/compiler/ir/tile/tile_ir.h"

namespace tpuvp::compiler {

// For people and tests; nothing reads it back.
std::string ToString(const Program& program);
std::string ToString(const Block& block, const Program& program);

// A name that no other buffer has, and that the assembler takes as a symbol.
std::string SymbolOf(BufferId buffer, const Program& program);

}  // namespace tpuvp::compiler
