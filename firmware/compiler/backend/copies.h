#pragma once

#include "firmware/compiler/ir/tile/tile_ir.h"

namespace tpuvp::compiler {

// Makes every Copy one DMA command: axis 0 is the contiguous row, and
// at most kDmaAxes more follow, minor first. Further axes become loops.
void FitCopies(Program& program);

}  // namespace tpuvp::compiler
