#pragma once

#include <string>

#include "firmware/compiler/backend/registers.h"
#include "firmware/compiler/ir/tile/tile_ir.h"

namespace tpuvp {
struct ChipConfig;
}  // namespace tpuvp

namespace tpuvp::compiler {

// The whole program as one source file: manifest, buffers, code and constants. It must have been
// through every other pass.
std::string AssemblyText(const Program& program, const Homes& homes, const ChipConfig& chip);

}  // namespace tpuvp::compiler
