#pragma once

#include <string>

#include "firmware/compiler/ir/tile/tile_ir.h"

namespace tpuvp::compiler {

// The directives that name a program's semaphores for waveforms and timelines. Those of the
// semaphore pass are named after their two queues, as "dma0_to_mxu1" is.
std::string SemaphoreSymbols(const Program& program);

}  // namespace tpuvp::compiler
