#pragma once

#include "firmware/compiler/ir/tile/tile_ir.h"

namespace tpuvp::compiler {

// Tells a timing-only run which buffers to keep: those that the scalar core's loads depend on, as
// far as they are small. If a loop, a branch or a size depends on more, the program needs values.
// The buffers must have their places.
void DeclareSteering(const Program& program, Manifest& manifest);

}  // namespace tpuvp::compiler
